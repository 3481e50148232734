// Scores a 16-bit WAV file on a running engine, with nothing but protos/PROTOCOL.md.
//
//   npm install --prefix examples/node
//   node examples/node/client.mjs examples/think.wav "I think so" [tcp://127.0.0.1:5570]
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { decode, encode } from "@msgpack/msgpack";
import { Dealer } from "zeromq";

const SILENCE_MS = 8000; // an engine that says nothing for this long is dead
const CHUNKS_A_SECOND = 10;
const FIRST_WINDOW_SECONDS = 10;
const TRIES = 3;

function readWav(path) {
  const file = readFileSync(path), chunks = {};
  for (let at = 12; file.toString("latin1", 8, 12) === "WAVE" && at + 8 <= file.length; ) {
    const size = file.readUInt32LE(at + 4);
    chunks[file.toString("latin1", at, at + 4)] = file.subarray(at + 8, at + 8 + size);
    at += 8 + size + (size % 2);
  }
  const { "fmt ": format, data } = chunks;
  if (!data || format?.readUInt16LE(0) !== 1 || format.readUInt16LE(14) !== 16) {
    throw new Error(`${path} is not a 16-bit PCM WAV file`);
  }
  return { channels: format.readUInt16LE(2), rate: format.readUInt32LE(4), data };
}

/** One try, on a socket of its own. Yields every event but the acks. */
async function* attempt(address, start, { rate, channels, data }) {
  const socket = new Dealer({ linger: 0, receiveTimeout: SILENCE_MS, sendHighWaterMark: 0 });
  const send = (type, fields) => socket.send(encode({ type, stream: "s", ...fields }));
  const step = 2 * channels * Math.ceil(rate / CHUNKS_A_SECOND);
  const count = Math.ceil(data.length / step);
  let window = FIRST_WINDOW_SECONDS * rate * channels * 2, sent = 0, acknowledged = 0;
  try {
    socket.connect(address);
    await send("start", { protocol: 1, rate, channels, endpoint: false, ...start });
    while (true) {
      for (; sent <= count && (sent + 1 - acknowledged) * step <= window; sent++) {
        if (sent === count) await send("finish");
        else await send("audio", { seq: sent, data: data.subarray(sent * step, (sent + 1) * step) });
      }
      const [frame] = await socket.receive().catch(() => {
        throw Object.assign(new Error(`no answer from ${address}`), { retryable: true });
      });
      const event = decode(frame);
      if (event.type === "error") throw Object.assign(new Error(), event);
      if (event.type === "started") window = event.window;
      if (event.type === "ack") acknowledged = event.seq + 1;
      else yield event;
    }
  } finally {
    socket.close();
  }
}

/** Calls `onEvent` once for each event, however often the audio is replayed. */
async function assess(address, text, audio, onEvent) {
  const start = { text, utterance_id: randomUUID() };
  for (let tries = 1, taken = 0; ; tries++) {
    try {
      let received = 0;
      for await (const event of attempt(address, start, audio)) {
        if (event.type === "utterance") return event.result;
        if (++received > taken) onEvent(event);
        taken = Math.max(taken, received);
      }
    } catch (error) {
      if (!error.retryable || tries === TRIES) throw error;
      await sleep(Math.random() * 500 * 2 ** tries);
    }
  }
}

function show({ type, word, final }) {
  if (type === "word" && final) console.log(`${word.text}\t${word.score}\t${word.status}`);
}

const [path, text, address = "tcp://127.0.0.1:5570"] = process.argv.slice(2);
try {
  if (!text) throw new Error("usage: client.mjs FILE.wav TEXT [ADDRESS]");
  const { scores } = await assess(address, text, readWav(path), show);
  console.log(scores ? JSON.stringify(scores) : "No speech was heard");
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
