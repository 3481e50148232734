// The recording's waveform and pitch, over its words.
import { byId, shape } from "./dom.js";
import { channelsOf } from "./recording.js";

const HEIGHT = 104, LABELS = 22, BAR_PITCH = 4, LEAST_WIDTH_A_SECOND = 230; // pixels
const MARGIN = 0.15, PITCH_GAP = 0.1; // seconds
const LEAST_OCTAVES = 1; // so that a flat voice looks flat

const view = byId("wave");
let shown;
addEventListener("resize", () => shown && !byId("sound").hidden && showWave(shown));

export function showWave(take) {
  shown = take;
  byId("sound").hidden = false;
  const { result, recording } = take, said = result.words.filter(({ start }) => start !== null);
  const from = said.reduce((first, { start }) => Math.min(first, start), recording.duration) - MARGIN;
  const to = said.reduce((last, { end }) => Math.max(last, end), from + MARGIN) + MARGIN;
  const width = Math.max(view.clientWidth, (to - from) * LEAST_WIDTH_A_SECOND);
  const x = (seconds) => ((seconds - from) / (to - from)) * width;
  const svg = shape("svg", { width, height: HEIGHT + LABELS });
  for (const { start, end, status, text } of said) {
    const box = { x: x(start) + 1, width: Math.max(x(end) - x(start) - 2, 1), height: "100%", rx: 6 };
    const label = shape("text", { x: x((start + end) / 2), y: HEIGHT + 14 }, text);
    svg.append(shape("g", { class: status }, shape("rect", box), label));
  }
  svg.append(
    shape("path", { class: "loudness", d: loudness(recording, from, to, width) }),
    shape("path", { class: "pitch", d: contour(result.delivery?.pitch ?? [], x) }),
  );
  view.replaceChildren(svg);
}

function loudness(recording, from, to, width) {
  const length = Math.floor(width / BAR_PITCH), channels = channelsOf(recording);
  const sample = (bar) => Math.max(from + ((to - from) * bar) / length, 0) * recording.sampleRate;
  const peakOf = (samples) => samples.reduce((peak, value) => Math.max(peak, Math.abs(value)), 0);
  const peaks = Array.from({ length }, (_, bar) =>
    peakOf(channels.map((channel) => peakOf(channel.subarray(sample(bar), sample(bar + 1))))),
  );
  const scale = (HEIGHT - 12) / Math.max(peakOf(peaks), 1e-6);
  const line = (peak, bar) => `M${(bar + 0.5) * BAR_PITCH} ${(HEIGHT - peak * scale) / 2}v${peak * scale}`;
  return peaks.map(line).join("");
}

function contour(pitch, x) {
  const octaves = pitch.map(([, hertz]) => Math.log2(hertz));
  const low = Math.min(...octaves), high = Math.max(...octaves);
  const scale = (HEIGHT - 16) / Math.max(high - low, LEAST_OCTAVES);
  return pitch.map(([time], n) => {
    const joined = n > 0 && time - pitch[n - 1][0] <= PITCH_GAP;
    return `${joined ? "L" : "M"}${x(time)} ${HEIGHT / 2 - (octaves[n] - (low + high) / 2) * scale}`;
  }).join("");
}
