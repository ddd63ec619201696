// Read each time, since logging in again in another tab changes it.
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

// Rejects with a message for the editor.
export async function request(url, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  const response = await fetch(url, body && { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.redirected) throw new Error("You are logged out. Log in again in another tab, then come back.");
  if (!response.ok) throw new Error(`The server answered ${response.status} ${response.statusText}.`);
  return response;
}

export const getJson = async (url, parameters) => (await request(`${url}?${new URLSearchParams(parameters)}`)).json();
