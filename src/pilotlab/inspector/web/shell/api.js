// Calls to the server. The packet format is described in `inspector/packet.py`.

import { inWords, LOCKED, Trouble } from "./notices.js";
import { anotherSecret, hasOtherSecret, keepSecret, secret } from "./secret.js";

/** @typedef {{offset: number, length: number}} Span */

/**
 * @template Header
 * @typedef {object} Packet
 * @property {Header} header
 * @property {(span: Span, bits: number) => Float32Array | Float64Array} floats
 * @property {(span: Span) => Blob} blob
 */

/**
 * @typedef {object} Options
 * @property {Blob} [file]
 * @property {() => boolean} [wanted] to keep trying while this holds, and not just a few times
 */

const RETRIES = 5; // 8 s in all
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;
const NO_ANSWER = "The server does not answer. Is pilotlab view still running?";

export class CallError extends Error {
  /**
   * @param {string} message
   * @param {number} [status] none if there was no answer
   */
  constructor(message, status) {
    super(inWords(message));
    /** The server did not accept the secret. */
    this.locked = status === 401;
    /** The fault is not in what was asked, so the same call may yet succeed. */
    this.passing = !status || status >= 500 || [401, 408, 429].includes(status);
  }
}

/**
 * A call that fails is tried again, and the page says so meanwhile. A refusal is thrown at once,
 * with the server's own message.
 * @param {string} name
 * @param {object} [header]
 * @param {Options} [options]
 * @returns {Promise<Packet<any>>}
 */
export async function call(name, header = {}, options = {}) {
  return unpack(await ask(name, header, options, (response) => response.arrayBuffer()));
}

/**
 * A call that is answered with a file, which the browser may keep on its disk.
 * @param {string} name
 * @param {object} header
 * @param {Options} options
 */
export function fetchFile(name, header, options) {
  return ask(name, header, options, (response) => response.blob());
}

/**
 * @template Answer
 * @param {string} name
 * @param {object} header
 * @param {Options} options
 * @param {(response: Response) => Promise<Answer>} read
 */
async function ask(name, header, { file = new Blob(), wanted }, read) {
  const text = new TextEncoder().encode(JSON.stringify(header));
  const body = new Blob([Uint32Array.of(text.length), text, file]);
  const trouble = new Trouble();
  try {
    for (let failures = 0; ; failures++) {
      try {
        return await post(name, body, read);
      } catch (error) {
        if (!(error instanceof CallError && error.passing)) throw error;
        if (!(wanted ? wanted() : failures < RETRIES && !error.locked)) throw error;
        trouble.say(error.locked ? LOCKED : "Trying again…", error.message);
        await backOff(failures, error);
        if (wanted && !wanted()) throw error;
      }
    }
  } finally {
    trouble.end();
  }
}

/**
 * Wait until another try is worth making.
 * @param {number} failures before this one
 * @param {unknown} error
 */
export function backOff(failures, error) {
  if (error instanceof CallError && error.locked) return anotherSecret();
  const wait = Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_WAIT_MS);
  return new Promise((done) => setTimeout(done, wait));
}

/**
 * @template Answer
 * @param {string} name
 * @param {Blob} body
 * @param {(response: Response) => Promise<Answer>} read
 * @returns {Promise<Answer>}
 */
async function post(name, body, read) {
  const noAnswer = () => Promise.reject(new CallError(NO_ANSWER));
  const sent = secret();
  const headers = { Authorization: `Bearer ${encodeURIComponent(sent)}` };
  const response = await fetch(`api/${name}`, { method: "POST", headers, body }).catch(noAnswer);
  if (response.ok) {
    keepSecret(sent);
    return read(response).catch(noAnswer);
  }
  const refusal = await response.text().catch(noAnswer);
  if (response.status === 401 && hasOtherSecret(sent)) return post(name, body, read);
  throw new CallError(refusal || NO_ANSWER, response.status);
}

/**
 * @param {ArrayBuffer} buffer
 * @returns {Packet<any>}
 */
function unpack(buffer) {
  const start = 4 + new DataView(buffer).getUint32(0, true);
  return {
    header: JSON.parse(new TextDecoder().decode(buffer.slice(4, start))),
    floats: ({ offset, length }, bits) =>
      new (bits === 32 ? Float32Array : Float64Array)(buffer, start + offset, (length * 8) / bits),
    blob: ({ offset, length }) => new Blob([new Uint8Array(buffer, start + offset, length)]),
  };
}
