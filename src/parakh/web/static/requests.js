// Sending a recording to the server. XMLHttpRequest, because fetch reports no upload progress.

const BUSY_TRIES = 12;
const PROXY_CODES = { 413: "too_large", 502: "unreachable", 503: "busy", 504: "unreachable" };

export class Refusal extends Error {
  constructor(code, message = "") {
    super(message);
    this.code = code;
  }
}

function form(file, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  body.append("file", file, file.name);
  return body;
}

function refusal(status, text) {
  try {
    const { code, message } = JSON.parse(text).error;
    return new Refusal(code, message);
  } catch {
    return new Refusal(PROXY_CODES[status] ?? "bad_request", `HTTP ${status}`);
  }
}

export async function fetchBlob(url, file, fields = {}) {
  const response = await fetch(url, file && { method: "POST", body: form(file, fields) });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response.blob();
}

function streamOnce(body, signal, listener) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    let read = 0;
    request.upload.onprogress = ({ loaded, total }) =>
      listener(loaded < total ? { uploaded: loaded / total } : { waiting: true });
    request.onprogress = () => {
      if (request.status !== 200) return;
      const end = request.responseText.lastIndexOf("\n") + 1;
      const lines = request.responseText.slice(read, end).split("\n").filter(Boolean);
      read = end;
      for (const line of lines) listener(JSON.parse(line));
    };
    request.onload = () => {
      request.onprogress();
      resolve(request);
    };
    request.onerror = () => reject(new Refusal("unreachable"));
    request.onabort = () => reject(new Refusal("cancelled"));
    signal.addEventListener("abort", () => request.abort());
    request.open("POST", "page/check");
    request.send(body);
  });
}

// Calls `listener` with each event of a check, and waits its turn while the server is busy.
export async function streamCheck(file, fields, signal, listener) {
  for (let tries = 1; !signal.aborted; tries++) {
    const request = await streamOnce(form(file, fields), signal, listener);
    if (request.status === 200) return;
    const wait_s = Number(request.getResponseHeader("Retry-After"));
    if (!wait_s || tries === BUSY_TRIES) throw refusal(request.status, request.responseText);
    listener({ waiting: true });
    await new Promise((resolve) => setTimeout(resolve, 1000 * wait_s));
  }
  throw new Refusal("cancelled");
}
