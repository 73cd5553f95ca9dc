// Calls to the server, with the token from the URL that it printed.

const given = new URLSearchParams(location.search).get('token');
if (given) {
  sessionStorage.setItem('token', given);
  history.replaceState(null, '', `/${location.hash}`);
}
export const token = sessionStorage.getItem('token') ?? '';

export async function call(path, body, signal) {
  const request = { headers: { authorization: `Bearer ${token}` }, signal };
  const response = await fetch(`/api/board${path}`, body ? { ...request, method: 'POST', body: JSON.stringify(body) } : request);
  const answer = response.headers.get('content-type')?.includes('json') ? await response.json() : {};
  if (!response.ok) throw Object.assign(new Error(response.statusText), answer.error);
  return answer;
}
