// Calls to the server, with the token from the URL that it printed. Every tab of this site shares that token.

export const token = () => localStorage.getItem('token') ?? '';

function offline(error) {
  throw error.name === 'AbortError' ? error : Object.assign(new Error('The server does not answer.'), { code: 'offline', hint: 'Start it again with `loop-factory serve`.' });
}

export async function call(path, body, { signal = null, bearer = token() } = {}) {
  const request = { headers: { authorization: `Bearer ${bearer}` }, signal };
  const response = await fetch(`/api/board${path}`, body ? { ...request, method: 'POST', body: JSON.stringify(body) } : request).catch(offline);
  const answer = response.headers.get('content-type')?.includes('json') ? await response.json().catch(offline) : {};
  if (!response.ok) throw Object.assign(new Error(response.statusText), answer.error);
  return answer;
}

/** Takes the token out of the URL, and keeps it if it is good. An old bookmark must not replace one that is. */
export async function takeToken() {
  const given = new URLSearchParams(location.search).get('token');
  if (!given) return;
  history.replaceState(null, '', `/${location.hash}`);
  const isGood = await call('/pulse', null, { bearer: given }).then((pulse) => pulse.may_act, (error) => error.code === 'offline');
  if (isGood) localStorage.setItem('token', given);
}
