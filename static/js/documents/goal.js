// Files that are dropped on the home page start a new organism, and what was typed goes along.
import { RestSource } from "../monitor/source.js";
import { toast } from "../notices.js";
import { acceptFiles, sendFile } from "./files.js";

const status = document.getElementById("goal-files");
const form = status.closest("form");
const { api, csrf, user, organisms } = status.dataset;

async function begin(files) {
  const { root, model, text, max_cost_usd: limit, ...options } = Object.fromEntries(new FormData(form));
  const site = new RestSource({ api, csrf, organism: {} });
  const name = (text.trim().replace(/\s+/g, " ") || files[0].name).slice(0, 60).toWellFormed();
  const settings = limit ? { max_cost_usd: Number(limit) } : {};
  const organism = await site.call("POST", "/organisms/", { name, root, settings, ...(model && { model }) });
  const source = new RestSource({ api, csrf, organism });
  for (const file of files) {
    await sendFile(source, file, (percent) => (status.textContent = `Sending ${file.name}… ${percent}%`)).catch(async (error) => {
      await source.call("DELETE", "").catch(() => {});
      throw new Error(`Nothing was added. ${file.name}: ${error.message}`);
    });
  }
  sessionStorage.setItem(`draft:${user}:${organism.id}`, JSON.stringify({ text: form.elements.text.value || text, ...options }));
  location.assign(`${organisms}${organism.id}/`);
}

acceptFiles(form, form, async (files) => {
  if (form.inert) return;
  form.inert = true;
  await begin(files).catch((error) => toast(error.message, "bad"));
  form.inert = false;
  status.textContent = "";
});
