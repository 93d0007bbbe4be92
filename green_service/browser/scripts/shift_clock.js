// Runs in the page's own world, before its scripts, and moves its date by `shiftMs()` milliseconds.
// The clock still runs: many pages make their ids from it, or wait for it to advance.
(shiftMs) => {
  const realNow = Date.now;
  const now = () => realNow() + shiftMs();

  const RealDate = Date;
  RealDate.now = now;
  window.Date = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (_, args, subclass) =>
      Reflect.construct(RealDate, args.length ? args : [now()], subclass),
  });
  RealDate.prototype.constructor = window.Date;

  // Given no date, these two format the present.
  const formats = Intl.DateTimeFormat.prototype;
  const boundFormat = Object.getOwnPropertyDescriptor(formats, "format").get;
  Object.defineProperty(formats, "format", {
    get() {
      const format = boundFormat.call(this);
      return (date = now()) => format(date);
    },
  });
  const { formatToParts } = formats;
  formats.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };

  if (window.Temporal) {
    const { Now, Instant } = Temporal;
    Now.instant = () => Instant.fromEpochMilliseconds(now());
    Now.zonedDateTimeISO = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
    Now.plainDateTimeISO = (zone) => Now.zonedDateTimeISO(zone).toPlainDateTime();
    Now.plainDateISO = (zone) => Now.zonedDateTimeISO(zone).toPlainDate();
    Now.plainTimeISO = (zone) => Now.zonedDateTimeISO(zone).toPlainTime();
  }
}
