import { useIdentity } from "../api/queries";
import { splitList } from "../lib/format";
import { createStore } from "../lib/store";

const stored = (key: "name" | "groups") => localStorage.getItem(`braid.${key}`) ?? "";
const claimed = createStore({ name: stored("name"), groups: stored("groups") });

/** Says who acts on a server without tokens, which takes anyone's word for it. */
export function claim(key: "name" | "groups", text: string) {
  localStorage.setItem(`braid.${key}`, text.trim());
  claimed.set({ ...claimed.get(), [key]: text.trim() });
}

/** Who acts on human tasks. */
export function usePerson() {
  const who = useIdentity().data;
  const { name, groups } = claimed.useValue();
  return who?.auth
    ? { verified: true, name: who.name ?? "", groups: who.groups ?? [] }
    : { verified: false, name, groups: splitList(groups) };
}
