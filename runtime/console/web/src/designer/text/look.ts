import { xml } from "@codemirror/lang-xml";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Decoration, EditorView, lineNumbers, MatchDecorator, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { syntaxOf } from "../../api/http";
import "./text.css";

const [xmlLanguage, yamlLanguage] = [xml(), yaml()];

export const languageOf = (text: string) => (syntaxOf(text) === "xml" ? xmlLanguage : yamlLanguage);

const colours = HighlightStyle.define([
  { tag: [tags.propertyName, tags.tagName], class: "token-key" },
  { tag: [tags.string, tags.attributeValue], class: "token-string" },
  { tag: [tags.attributeName, tags.labelName, tags.typeName], class: "token-literal" },
  { tag: [tags.comment, tags.processingInstruction], class: "token-comment" },
  { tag: [tags.punctuation, tags.separator, tags.bracket], class: "muted" },
]);

const expression = new MatchDecorator({
  regexp: /\$\{[^}]*\}/g,
  decoration: Decoration.mark({ class: "token-expression" }),
});

const expressions = ViewPlugin.define(
  (view) => ({
    marks: expression.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = expression.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

/** How a flow file looks, whether it is edited or only shown. */
export const look = (label: string) => [
  lineNumbers(),
  syntaxHighlighting(colours),
  expressions,
  EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
];
