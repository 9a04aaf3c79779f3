// Calls to the server. The packet format is described in `inspector/packet.py`.

/** @typedef {{offset: number, length: number}} Span */

/**
 * @template Header
 * @typedef {object} Packet
 * @property {Header} header
 * @property {(span: Span, bits: number) => Float32Array | Float64Array} floats
 * @property {(span: Span) => Blob} blob
 */

/**
 * Throws the server's own message if it refuses.
 * @param {string} name
 * @param {object} [header]
 * @param {Blob} [file]
 * @returns {Promise<Packet<any>>}
 */
export async function call(name, header = {}, file = new Blob()) {
  const text = new TextEncoder().encode(JSON.stringify(header));
  const body = new Blob([Uint32Array.of(text.length), text, file]);
  const response = await fetch(`api/${name}`, { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer. Is pilotlab view still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  const buffer = await response.arrayBuffer();
  const start = 4 + new DataView(buffer).getUint32(0, true);
  return {
    header: JSON.parse(new TextDecoder().decode(buffer.slice(4, start))),
    floats: ({ offset, length }, bits) =>
      new (bits === 32 ? Float32Array : Float64Array)(buffer, start + offset, (length * 8) / bits),
    blob: ({ offset, length }) => new Blob([new Uint8Array(buffer, start + offset, length)]),
  };
}
