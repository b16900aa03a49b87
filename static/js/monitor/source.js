// Where the live monitor reads and writes: REST, with the session's cookie. offline.js has the same reads.
import { completeSubmission, getSubmissionHeader } from "../submissions.js";

export class RestSource {
  constructor({ api, csrf, organism }) {
    Object.assign(this, { api, csrf, base: `${api}organisms/${organism.id}/` });
  }

  /** `path` is relative to the organism, or with a leading slash to the API. Throws an Error that a person can read. */
  async call(method, path, body, headers) {
    const url = path.startsWith("/") ? this.api + path.slice(1) : this.base + path;
    const isPost = method === "POST";
    let response, text;
    try {
      response = await fetch(url, {
        method,
        headers: { "Content-Type": "application/json", "X-CSRFToken": this.csrf, ...(isPost && getSubmissionHeader(url)), ...headers },
        body: body && JSON.stringify(body),
      });
      text = await response.text();
    } catch {
      throw new Error("Zygote cannot be reached. Check the connection and try again.");
    }
    const reply = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
    if (isPost && response.ok) completeSubmission(url);
    if (response.ok) return reply;
    const error = new Error(reply?.detail ?? `The server answered with error ${response.status}.`);
    throw Object.assign(error, { status: response.status });
  }

  async list(path) {
    const { results, next } = await this.call("GET", path);
    return next ? results.concat(await this.list(path.split("?")[0] + new URL(next, location).search)) : results;
  }

  async events(after, limit) {
    return (await this.call("GET", `events/?after=${after}&limit=${limit}`)).results;
  }

  /** A cell's entries that are numbered above `after`, if that is given. */
  transcript(cell, after) {
    return this.list(`cells/${cell}/transcript/?limit=500${after == null ? "" : `&after=${after}`}`);
  }

  /** The newest version, unless one is named. */
  artifact(slug, version) {
    return this.call("GET", `artifacts/${encodeURIComponent(slug)}/${version ? `?version=${version}` : ""}`);
  }

  async difference(slug, version) {
    return (await this.call("GET", `artifacts/${encodeURIComponent(slug)}/diff/?old=${version - 1}&new=${version}`)).diff;
  }
}
