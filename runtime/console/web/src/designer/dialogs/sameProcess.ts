function processOf(file: string, id: string) {
  const processes = new DOMParser().parseFromString(file, "application/xml").getElementsByTagNameNS("*", "process");
  return [...processes].find((process) => process.getAttribute("id") === id);
}

/** Whether two BPMN files have the same process under this id, whatever else they differ in. */
export const sameProcess = (id: string, one = "", other = "") =>
  one === other || Boolean(processOf(one, id)?.isEqualNode(processOf(other, id) ?? null));
