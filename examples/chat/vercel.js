// The Vercel AI SDK's client, which `useChat` wraps. It reloads in mid-answer, and again while an
// approval waits. Usage: node vercel.js http://127.0.0.1:8000/chat
import { AbstractChat, DefaultChatTransport, generateId, isToolUIPart } from "ai";

const api = `${process.argv[2]}/vercel`;
const headers = { "x-user": "ada" };
const id = generateId();

class Chat extends AbstractChat {}

// What a page does as it loads: `useChat({ id, messages, resume: true })`.
async function load(onChange = () => {}) {
  const state = {
    status: "ready",
    messages: await (await fetch(`${api}/${id}/messages`, { headers })).json(),
    snapshot: (value) => structuredClone(value),
    pushMessage(message) { this.replaceMessage(this.messages.length, message); },
    popMessage() { this.messages.pop(); },
    replaceMessage(index, message) {
      this.messages[index] = structuredClone(message);
      onChange(message);
    },
  };
  const transport = new DefaultChatTransport({ api, headers });
  const chat = new Chat({ id, state, transport, onError: (error) => { throw error; } });
  await chat.resumeStream();
  return chat;
}

function show(title, chat) {
  console.log(title);
  for (const { role, parts } of chat.messages) {
    for (const part of parts) {
      if (part.type === "text") console.log(`  ${role}: ${part.text}`);
      if (isToolUIPart(part)) console.log(`  ${part.type} ${JSON.stringify(part.input)}: ${part.output ?? part.state}`);
    }
  }
}

let chat = await load((message) => {
  if (message.role === "assistant" && message.parts.some((part) => part.type === "text" && part.text)) chat.stop();
});
await chat.sendMessage({ text: "My teapot came broken." });
show("The connection drops:", chat);

show("After a reload:", await load());

chat = await load();
const { approval } = chat.lastMessage.parts.find((part) => part.state === "approval-requested");
await chat.addToolApprovalResponse({ id: approval.id, approved: true });
await chat.sendMessage();
show("After another reload, and an approval:", chat);

show("After a last reload:", await load());
