import { Editor } from "./editor.js";
import { AnnotationFlow, GoldFlow } from "./flows.js";

const setup = JSON.parse(document.getElementById("setup").textContent);
const flow = setup.gold ? new GoldFlow(setup) : new AnnotationFlow(setup);
flow.start(new Editor(setup, flow));
