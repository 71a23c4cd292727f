// The WebSocket to console_node. It reconnects by itself.
const RETRY_MS = 500, SILENCE_MS = 3000;

export class Link {
  #socket; #tick = 0; #frame; #waiting = new Map(); #count = 0;
  heardAt = -Infinity;

  constructor({ onState, onFrame, onClose }) {
    const connect = () => {
      const socket = this.#socket = new WebSocket(`ws://${location.host}/socket`);
      const openedAt = performance.now();
      const drop = () => {
        socket.onclose = socket.onmessage = null;
        socket.close();
        clearInterval(watch);
        for (const answer of this.#waiting.values()) answer({ error: "the link was lost" });
        this.#waiting.clear();
        onClose();
        setTimeout(connect, RETRY_MS);
      };
      const watch = setInterval(() => {
        if (performance.now() - Math.max(this.heardAt, openedAt) > SILENCE_MS) drop();
      }, RETRY_MS);
      socket.onclose = drop;
      socket.onmessage = async ({ data }) => {
        if (data instanceof Blob) {
          try { await onFrame(this.#frame, data); } finally { this.send("next"); }
          return;
        }
        const message = JSON.parse(data);
        if (message.frame) this.#frame = message.frame;
        else if (message.state) {
          [this.#tick, this.heardAt] = [message.tick, performance.now()];
          onState(message.state);
        } else {
          this.#waiting.get(message.answer)?.(message);
          this.#waiting.delete(message.answer);
        }
      };
    };
    connect();
  }

  // The server's last tick goes along, so that it can refuse a command that came late.
  send(name, fields = {}) {
    const isOpen = this.#socket.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(JSON.stringify({ do: name, tick: this.#tick, ...fields }));
    return isOpen;
  }

  ask(name, fields = {}) {
    const id = ++this.#count;
    if (!this.send(name, { id, ...fields })) return Promise.resolve({ error: "not connected" });
    return new Promise(answer => this.#waiting.set(id, answer));
  }
}
