// Stands in for the package `intl`, which the client uses only for dates that have no time.

class DateFormat {
  DateFormat(String pattern);
}
