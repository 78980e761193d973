// Delivery exactly once and in order, over connections that come and go. Each end of a page's socket has one.

/** With no `number`, a message is not sent again. With no message, the frame only acknowledges. */
export interface Frame<Message> {
  /** The highest number that has arrived from the other end. */
  received: number;
  number?: number | undefined;
  message?: Message | undefined;
}

export class Link<Out, In> {
  readonly #unacknowledged = new Map<number, Out>();
  #sent = 0;
  #received = 0;
  #write: ((frame: Frame<Out>) => void) | null = null;

  get backlog(): number {
    return this.#unacknowledged.size;
  }

  /** Switches to a new connection and resends every message that was not acknowledged. */
  attach(write: (frame: Frame<Out>) => void): void {
    this.#write = write;
    for (const [number, message] of this.#unacknowledged) write({ received: this.#received, number, message });
  }

  detach(): void {
    this.#write = null;
  }

  send(message: Out): void {
    const number = ++this.#sent;
    this.#unacknowledged.set(number, message);
    this.#write?.({ received: this.#received, number, message });
  }

  /** Sends with no retry, for messages that the next one replaces. With no message, it is a heartbeat. */
  sendOnce(message?: Out): void {
    this.#write?.({ received: this.#received, message });
  }

  /** The frame's message, unless it has none or it has come before. */
  accept({ received, number, message }: Frame<In>): In | undefined {
    for (const sent of this.#unacknowledged.keys()) {
      if (sent > received) break;
      this.#unacknowledged.delete(sent);
    }
    if (number === undefined) return message;
    const isNew = number > this.#received;
    if (isNew) this.#received = number;
    this.sendOnce();
    return isNew ? message : undefined;
  }
}
