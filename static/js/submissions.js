// Idempotency keys for POST requests. A URL keeps its key until a request succeeds, so the server recognises a retry.
const keysByUrl = new Map();

/** The header to add to a POST to `url`. */
export function getSubmissionHeader(url) {
  // crypto.randomUUID() is missing on a site that is served over plain HTTP.
  if (!keysByUrl.has(url)) keysByUrl.set(url, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return { "X-Submission-Key": keysByUrl.get(url) };
}

/** Makes the next POST to `url` a new submission, even if its data is the same. */
export function completeSubmission(url) {
  keysByUrl.delete(url);
}
