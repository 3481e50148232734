// A recording is an AudioBuffer.
export const MAX_MINUTES = 20;
const MAX_MEGABYTES = 250;
const FILE_RATE = 16000; // the engine's own

let speakers, playing;

export async function fromFile(file) {
  if (file.size > MAX_MEGABYTES * 1e6) throw tooLong(file, `${MAX_MEGABYTES} MB`);
  const decoder = new OfflineAudioContext(1, 1, FILE_RATE);
  const recording = await file.arrayBuffer().then((bytes) => decoder.decodeAudioData(bytes)).catch(() => {
    throw new Error(`${file.name} is not a recording that this browser can read. Try WAV or MP3.`);
  });
  if (recording.duration > MAX_MINUTES * 60) throw tooLong(file, `${MAX_MINUTES} minutes`);
  return recording;
}

export function fromBlocks(blocks, sampleRate) {
  const length = blocks.reduce((sum, block) => sum + block.length, 0);
  const recording = new AudioBuffer({ length: Math.max(length, 1), sampleRate });
  let filled = 0;
  for (const block of blocks) {
    recording.copyToChannel(block, 0, filled);
    filled += block.length;
  }
  return recording;
}

export function channelsOf(recording) {
  return Array.from({ length: recording.numberOfChannels }, (_, n) => recording.getChannelData(n));
}

/** Pieces of a quarter of a second, channels interleaved. */
export function* pieces(recording) {
  const channels = channelsOf(recording), count = channels.length, step = recording.sampleRate / 4;
  for (let first = 0; first < recording.length; first += step) {
    const length = count * Math.min(step, recording.length - first);
    yield Float32Array.from({ length }, (_, n) => channels[n % count][first + Math.floor(n / count)]);
  }
}

export function play(recording, start = 0, end = recording.duration) {
  silence();
  speakers ??= new AudioContext();
  playing = new AudioBufferSourceNode(speakers, { buffer: recording });
  playing.connect(speakers.destination);
  playing.start(0, start, end - start);
}

export function silence() {
  playing?.stop();
}

function tooLong(file, limit) {
  return new Error(`${file.name} is over ${limit}. Use “accentor score” for it.`);
}
