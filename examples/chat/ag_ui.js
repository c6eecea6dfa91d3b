// AG-UI's client. It reloads in mid-answer, and again while an approval waits.
// Usage: node ag_ui.js http://127.0.0.1:8000/chat
import { randomUUID } from "node:crypto";
import { HttpAgent } from "@ag-ui/client";

const threadId = randomUUID();

// What a page does as it loads. A run with no new message brings the history, and follows on.
async function load() {
  const agent = new HttpAgent({ url: `${process.argv[2]}/ag-ui`, headers: { "x-user": "ada" }, threadId });
  await agent.runAgent();
  return agent;
}

function show(title, agent) {
  console.log(title);
  for (const { role, content, toolCalls = [] } of agent.messages) {
    if (content && role !== "reasoning") console.log(`  ${role}: ${content}`);
    for (const call of toolCalls) console.log(`  calls ${call.function.name} ${call.function.arguments}`);
  }
  for (const interrupt of agent.pendingInterrupts) console.log(`  asks: ${interrupt.message}`);
}

let agent = await load();
agent.addMessage({ id: randomUUID(), role: "user", content: "My teapot came broken." });
await agent.runAgent({}, { onTextMessageContentEvent: () => void agent.detachActiveRun() });
agent.abortRun();
show("The connection drops:", agent);

show("After a reload:", await load());

agent = await load();
const resume = agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status: "resolved", payload: { approved: true } }));
await agent.runAgent({ resume });
show("After another reload, and an approval:", agent);

show("After a last reload:", await load());
