// Read anew for each request, since signing in again changes it.
export const csrfHeader = () => ({ "X-CSRFToken": document.cookie.match(/relsift_csrf=([^;]*)/)?.[1] ?? "" });
