// Functions that the tests call in the page. The tests copy the two components from the guide.

import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Client } from "rednines";
import { createApp, reactive, ref } from "vue";
import ReactGame from "./ReactGame";
import VueGame from "./VueGame.vue";

type Seat = { id: string; token: string };

const main = document.querySelector("main")!;

/** Each function mounts its framework's component, and returns a function that unmounts it. */
const mount = {
  React(seat: Seat) {
    const root = createRoot(main);
    root.render(
      <StrictMode>
        <ReactGame {...seat} />
      </StrictMode>,
    );
    return () => root.unmount();
  },
  Vue(seat: Seat) {
    const app = createApp(VueGame, seat);
    app.mount(main);
    return () => app.unmount();
  },
};

async function playThroughVuesProxies({ id, token }: Seat) {
  const state = reactive({ client: new Client("./api/") });
  const table = ref(state.client.table(id, { token }));
  const game = reactive(await table.value.refresh());
  const draft = ref(table.value.draft);
  draft.value.replace(game.you!.suggested);
  return draft.value.send();
}

Object.assign(window, { Client, mount, playThroughVuesProxies });
