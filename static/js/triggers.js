// A new trigger starts in the browser's time zone.
const zones = document.querySelector("[data-own-zone] [name=time_zone]");
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
if (zones && [...zones.options].some(({ value }) => value === timeZone)) zones.value = timeZone;

// A secret is shown in the reply to a form. Reloading must not send that form again.
const list = document.querySelector("[data-address]");
if (list) history.replaceState(null, "", list.dataset.address);
