"""Read a track with the options that the given training folders read it with."""

from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.inspector.library import Library
from pilotlab.race.run_files import OPTIONS_FILE, POLICY_FILE
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import track_name
from pilotlab.race.track.options import MapOptions
from pilotlab.race.train.track_options import saved_options


def options_as_trained(library: Library, track: Path) -> tuple[MapOptions, str | None]:
    """Also a sentence for the user. Where folders disagree, none of them decides."""
    folders = [entry for entry in library.scan() if entry.kind == "training"]
    if not any((folder.path / OPTIONS_FILE).is_file() for folder in folders):
        return MapOptions(), None
    name, found = track_name(track), dict[MapOptions, str]()
    for folder in folders:
        files = folder.path / POLICY_FILE, folder.path / OPTIONS_FILE
        try:
            for file in filter(Path.exists, files):
                library.confine(file)
            training = load_policy(files[0]).training
            if training and name in training.tracks:
                found.setdefault(saved_options(folder.path), folder.label)
        except InputError as error:
            if files[1].exists():
                return MapOptions(), f"It is read with the default options, because of {error}."
    uses = [
        f"{label} trained on it with {' and '.join(options.spelled()) or 'none'}"
        for options, label in found.items()
    ]
    if len(found) > 1:
        advice = "View one of these folders to read it as that did."
        return MapOptions(), f"It is read with the default options. {'; '.join(uses)}. {advice}"
    options = next(iter(found), MapOptions())
    return options, f"{uses[0]}, so it is read that way here." if options.spelled() else None
