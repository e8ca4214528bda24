// The long-lived process of Graphile Worker. It takes the same commands as Host.java,
// and HostProcess.java says what each answers.
import { createInterface } from "node:readline";

import { Application } from "./application.js";

let application;

const commands = {
  async open({ url, setup }) {
    application = await Application.open(url, setup);
  },
  enqueue: ({ count, perCall, padding }) => application.enqueue(count, perCall, padding),
  send: ({ quietMillis }) => application.send(quietMillis),
  start: () => application.startWorkers(),
  await: ({ count }) => application.tally.await(count),
  elapsed: () => application.tally.sinceFirstStart(),
  close: () => application.close(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line);
  console.log(`answer ${(await commands[command.command](command)) ?? 0}`);
}
process.exit(0);
