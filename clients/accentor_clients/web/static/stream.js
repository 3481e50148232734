/** One assessment, over the WebSocket that bridge.py describes. */
export class Stream {
  #socket = new WebSocket(`ws://${location.host}/stream`);
  #unsent = [];

  /** `start` is {text, rate, channels, endpoint}. */
  constructor(start, onEvent) {
    this.send(JSON.stringify(start));
    this.#socket.onopen = () => this.#unsent.splice(0).forEach((message) => this.send(message));
    /** Resolves to the result, or to null once cancelled. */
    this.result = new Promise((resolve, reject) => {
      this.cancel = () => resolve(null);
      this.#socket.onclose = () => reject(new Error("Accentor has stopped. Start “accentor web” again."));
      this.#socket.onmessage = ({ data }) => {
        const event = JSON.parse(data);
        if (event.type === "utterance") resolve(event.result);
        else if (event.type === "error") reject(new Error(`This cannot be scored: ${event.message}.`));
        else onEvent(event);
      };
    }).finally(() => this.#socket.close());
  }

  send(message) {
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#unsent.push(message);
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  finish() {
    this.send("finish");
  }
}
