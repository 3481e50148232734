// One word: its phones, what went wrong and how to mend it, and each try at it.
import { byId, element } from "../dom.js";
import { course, request, sounds } from "./api.js";
import { tell } from "./messages.js";
import { play } from "./player.js";
import { attempt, isBusy, stop } from "./recorder.js";
import { excerpt } from "./recording.js";
import { MARKS, spelling } from "./sentence.js";
import { soundFigure } from "./sound.js";
import { takeFromMicrophone } from "./takes.js";
import { speak } from "./voice.js";

const MARGIN = 0.04; // seconds played on either side of a word
const PAUSES = {
  unexpected: "Try not to stop before this word.",
  missing: "A new sentence starts here: pause before it.",
};
let sentence, tries, shown;

/** `own` holds each try, the one from `text` first. Retries are added to it. */
export function showWord(text, own, isAlone) {
  [sentence, tries] = [text, own];
  tell("word-status", "");
  showTry(tries[0]);
  byId("word-actions").hidden = isAlone; // the card above has the same buttons
  byId("word").hidden = false;
}

/** One try at `word`, of a take. */
export function tryOf(word, { recording, advice }) {
  const isUnclear = advice.points.some(({ kind, words }) => kind === "unclear" && words.includes(word.index));
  return { word, recording, isUnclear, isUnsure: advice.unsure.includes(word.index) };
}

export function hearWord(button) {
  const {
    word: { start, end },
    recording,
  } = shown;
  if (start !== null) play(button, () => [excerpt(recording, start - MARGIN, end + MARGIN)]);
}

function showTry(chosen, phone = !chosen.isUnclear && chosen.word.phones.find(({ error }) => error)) {
  shown = chosen;
  const { word } = shown,
    chips = word.phones.map((each) => chip(each, each === phone));
  byId("word-detail").replaceChildren(
    element(
      "div",
      { class: "row" },
      element("h2", { dir: "auto" }, ...spelling(word)),
      element("span", { class: "phones" }, ...chips),
    ),
    ...remarks(shown, phone).map((remark) => element("p", {}, remark)),
    ...(phone ? [correction(phone, shown.isUnsure)] : []),
  );
  byId("tries").replaceChildren(...(tries.length > 1 ? ["Your tries:", ...tries.map(tryButton)] : []));
  byId("hear-word").hidden = word.status === "omitted";
  byId("listen-word").hidden = byId("listen-word-slowly").hidden = !course.has_voice;
}

function chip(phone, isChosen) {
  const said = shown.word.status !== "omitted",
    status = !said ? "omitted" : phone.error ? "mispronounced" : "ok";
  const mark = element("small", {}, `${MARKS[status]} ${said ? Math.round(phone.score) : ""}`);
  const button = element("button", { "data-status": status, "aria-pressed": isChosen }, phone.phone, mark);
  button.onclick = () => {
    showTry(shown, phone);
    byId("word-detail").querySelector("[aria-pressed=true]").focus();
  };
  return button;
}

function tryButton(each, n) {
  const { status, score } = each.word,
    label = `${MARKS[status]} ${Math.round(score)}`;
  const button = element("button", { "data-status": status, "aria-pressed": each === shown }, label);
  button.ariaLabel = `Try ${n + 1}: ${status}, ${Math.round(score)}`;
  button.onclick = () => {
    showTry(each);
    byId("tries").children[n].focus();
    hearWord(byId("tries").children[n]);
  };
  return button;
}

function correction({ phone, heard, error, tip }, isUnsure) {
  const isOther = error && heard && heard !== phone && sounds.has(heard);
  const unnamed = error === "unclear" ? "It was unclear. " : "There was an extra sound beside it. ";
  const fault = !error || isOther ? "" : heard === null ? "It was left out. " : unnamed;
  return element(
    "div",
    { class: "correction" },
    soundFigure(phone, error ? "Aim for" : ""),
    isOther ? soundFigure(heard, isUnsure ? "Perhaps you said" : "You said") : "",
    element("p", { class: "tip" }, fault, tip ?? sounds.get(phone)?.tip ?? ""),
  );
}

function remarks({ word: { status, stress, pause_before: pause, guessed, doubted }, isUnsure, isUnclear }, phone) {
  return [
    status === "omitted" && "This word was not heard.",
    doubted && "It was hard to tell which word this was. If it is the one you meant, try it again.",
    isUnsure && !doubted && `A close call: this word was probably ${status === "ok" ? "right" : "wrong"}.`,
    isUnclear && status === "mispronounced" && "This word was unclear, with no one sound to blame.",
    stress?.wrong && `Stress syllable ${stress.expected + 1}, not ${stress.heard + 1}.`,
    PAUSES[pause],
    guessed && "This word is not in the dictionary, so its sounds are a guess.",
    !phone && "Choose a sound to see how it is made.",
  ].filter(Boolean);
}

async function retry() {
  const own = tries,
    { text, index } = own[0].word;
  const make = async (watcher) =>
    takeFromMicrophone(await request("POST", "word", {}, { text: sentence, index }), watcher);
  const made = await attempt({ button: byId("retry"), statusId: "word-status", text, make });
  if (!made || tries !== own) return;
  tries.push(tryOf(made.result.words[0], made));
  showTry(tries.at(-1));
  if (!byId("word-status").textContent) tell("word-status", made.advice.summary);
  byId("word-status").scrollIntoView({ block: "nearest" });
}

byId("retry").onclick = () => {
  if (isBusy()) return stop();
  retry();
  byId("word-status").scrollIntoView({ block: "nearest" });
};
byId("hear-word").onclick = ({ target }) => hearWord(target);
for (const [id, slow] of [
  ["listen-word", false],
  ["listen-word-slowly", true],
]) {
  byId(id).onclick = () => {
    const { text, phones } = shown.word; // the reading that was judged
    speak(byId(id), { text, phones: phones.map(({ phone }) => phone), slow });
  };
}
