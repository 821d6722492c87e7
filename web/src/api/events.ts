// Server-sent events, read with fetch because EventSource cannot send the token in a header.
import { send } from "./request";

/** The server speaks at least every 5 s, so this much silence is a dead connection. */
const silenceMs = 40_000;
const firstRetryMs = 500;
const lastRetryMs = 8000;

export interface Listener {
  opened(): void;
  event(name: string, data: string): void;
  lost(): void;
}

function deliver(block: string, listener: Listener): void {
  const values = (field: string) =>
    block
      .split("\n")
      .filter((line) => line.startsWith(field))
      .map((line) => line.slice(field.length).trim());
  const [name] = values("event:");
  if (name) listener.event(name, values("data:").join("\n"));
}

async function read(life: AbortSignal, listener: Listener): Promise<void> {
  const silent = new AbortController();
  const { body } = await send("events", { signal: AbortSignal.any([life, silent.signal]) });
  if (!body) return;
  listener.opened();
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const watchdog = setTimeout(() => silent.abort(), silenceMs);
    const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const blocks = (rest + value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) deliver(block, listener);
  }
}

async function keepReading(life: AbortSignal, listener: Listener): Promise<void> {
  for (let pause = firstRetryMs; ; pause = Math.min(pause * 2, lastRetryMs)) {
    const started = Date.now();
    await read(life, listener).catch(() => undefined);
    if (life.aborted) return;
    listener.lost();
    if (Date.now() - started > lastRetryMs) pause = firstRetryMs;
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

/** A hidden tab lets go of its stream, since a browser opens only six connections to a server. */
export function listen(life: AbortSignal, listener: Listener): void {
  let shown: AbortController | undefined;
  const follow = () => {
    shown?.abort();
    if (document.hidden) return;
    shown = new AbortController();
    void keepReading(AbortSignal.any([life, shown.signal]), listener);
  };
  document.addEventListener("visibilitychange", follow, { signal: life });
  follow();
}
