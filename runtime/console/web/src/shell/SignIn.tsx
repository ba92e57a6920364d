import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { cache, identityKey } from "../api/cache";
import { get, hasStatus } from "../api/http";
import { forgetToken, keepToken } from "../api/token";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/Inputs";
import { Notice } from "../ui/Notice";
import logo from "./logo.svg";

export function SignIn() {
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(false);
  const { mutate, error, isPending } = useMutation({
    mutationFn() {
      keepToken(token.trim(), remember);
      return get(identityKey);
    },
    onSuccess: () => cache.resetQueries(),
    onError: forgetToken,
  });
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          mutate();
        }}
      >
        <img src={logo} alt="" />
        <h1>Sign in to Braid</h1>
        <p className="muted">This server needs an access token. Whoever runs it can give you one.</p>
        <TextInput
          label="Token"
          type="password"
          autoComplete="current-password"
          autoFocus
          value={token}
          onChange={setToken}
        />
        <label className="row">
          <input type="checkbox" checked={remember} onChange={(event) => setRemember(event.target.checked)} />
          Stay signed in on this device
        </label>
        {error && (
          <Notice tone="failed">
            {hasStatus(error, 401) ? "The server does not know this token." : error.message}
          </Notice>
        )}
        <Button type="submit" tone="primary" disabled={isPending || !token.trim()}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
