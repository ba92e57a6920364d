const key = "braid.token";

export const readToken = () => sessionStorage.getItem(key) ?? localStorage.getItem(key);

export function forgetToken() {
  sessionStorage.removeItem(key);
  localStorage.removeItem(key);
}

export function keepToken(token: string, beyondThisTab: boolean) {
  forgetToken();
  (beyondThisTab ? localStorage : sessionStorage).setItem(key, token);
}
