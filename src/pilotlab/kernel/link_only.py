"""Compile a function that only compiled code calls, without the work that no one would use.

Numba optimises and assembles each function together with all its callees, so a deep call tree is
built once for every level. Here only the kernel at the top is, which is several times faster.
It leans on the parts of Numba that `internals` lists.
"""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import codegen, compiler, types


def link_only(function: Callable[..., object], **options: object) -> Any:
    if numba.config.DISABLE_JIT:
        return function
    compiled = numba.njit(no_cpython_wrapper=True, pipeline_class=_Compiler, **options)(function)
    hints = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    template_for = compiled.get_call_template

    def widened_template(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        widened = tuple(map(_widen, arguments, hints))
        return template_for(widened + tuple(arguments[len(widened) :]), keywords)

    compiled.get_call_template = widened_template
    return compiled


def _widen(argument: Any, hint: object) -> Any:
    """One version for an `int` or a `bool`, and not one for each constant and width."""
    if hint is int and isinstance(argument, types.IntEnumMember):
        return types.int64
    if hint is int and isinstance(argument, types.Integer) and argument.signed:
        return types.int64
    return types.unliteral(argument) if hint is bool else argument


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    @property
    def codegen(self) -> Any:
        # Once finished, it is only asked to store an environment in machine code that we lack.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        """Left to the kernel that links it."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., object]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
