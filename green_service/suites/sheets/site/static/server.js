// Sends the page's commands to the server, and receives the cells to show.
//
// Requests never wait for one another, so whoever waits for the page's requests to end has seen
// every change saved. Each repeats the unanswered commands, and the server skips those it has done.
const TYPING_PAUSE_MS = 40;
const page = Math.random().toString(36).slice(2);

export class Server {
  // What the next answer is to show.
  wanted = { top: 1, left: 1, peek: null, find: "" };
  #unanswered = [];
  #lastOfDraft = new Map();
  // The numbers of the commands that a later keystroke has replaced.
  #typedOver = new Set();
  #isMidEntry = false;
  #isRequestDue = false;
  #commands = 0;
  #requests = 0;
  #timer = null;

  constructor(onView, onProblem) {
    this.onView = onView;
    this.onProblem = onProblem;
  }

  newDraft() {
    return `${page}-${++this.#commands}`;
  }

  send(command) {
    const number = ++this.#commands;
    if (command.op !== "finish") this.onProblem("");
    if (command.draft) {
      if (this.#unanswered.at(-1)?.draft === command.draft) this.#unanswered.pop();
      if (this.#lastOfDraft.has(command.draft)) this.#typedOver.add(this.#lastOfDraft.get(command.draft));
      this.#lastOfDraft.set(command.draft, number);
    }
    this.#unanswered.push({ ...command, number });
    this.#isMidEntry = Boolean(command.is_unfinished);
    clearTimeout(this.#timer);
    if (command.is_unfinished) this.#timer = setTimeout(() => this.refresh(), TYPING_PAUSE_MS);
    else this.refresh();
  }

  // Tells the server that whatever was being typed is complete.
  finishEntry() {
    if (this.#isMidEntry) this.send({ op: "finish" });
  }

  // Asks for the wanted view. All that one key or click does goes in a single request.
  refresh() {
    if (this.#isRequestDue) return;
    this.#isRequestDue = true;
    queueMicrotask(() => {
      this.#isRequestDue = false;
      this.#exchange();
    });
  }

  async #exchange() {
    const request = ++this.#requests;
    const last = this.#commands;
    const commands = [...this.#unanswered];
    const body = JSON.stringify({ page, number: request, commands, ...this.wanted });
    let response, answer;
    try {
      response = await fetch("/exchange", { method: "POST", body });
      answer = await response.json();
    } catch {
      this.onProblem("The server cannot be reached. Changes will be sent again with the next one.");
      return;
    }
    this.#unanswered = this.#unanswered.filter(({ number }) => number > last);
    // "Units" may be refused on the way to "Units 2", which is no failure.
    if (answer.problem && !this.#typedOver.has(answer.refused)) this.onProblem(answer.problem);
    if (request !== this.#requests || this.#unanswered.length) return;
    if (response.ok) this.onView(answer);
    else if (commands.length) this.refresh();
  }
}
