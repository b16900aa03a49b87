// JSON.parse rounds a whole number beyond 2^53, such as a record's id. An approval must show the one that will be sent.

const LONG_NUMBER = /[:,[]\s*-?\d{16}/;

/** In a text that holds a tool's `arguments`, such numbers keep their digits through JSON.stringify. */
export function parseExactly(text) {
  if (!(JSON.rawJSON && text.includes('"arguments"') && LONG_NUMBER.test(text))) return JSON.parse(text);
  return JSON.parse(text, (key, value, { source }) =>
    (Math.abs(source) >= 2 ** 53 && source !== String(value) ? JSON.rawJSON(source) : value));
}
