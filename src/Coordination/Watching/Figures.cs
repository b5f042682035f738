using System.Globalization;

namespace DryadNet.Watching;

/// <summary>Numbers for people.</summary>
internal static class Figures
{
    private static readonly string[] Units = ["B", "KB", "MB", "GB", "TB", "PB"];

    public static string Size(long bytes)
    {
        int unit = Math.Min((int)long.Log2(bytes) / 10, Units.Length - 1);
        return string.Create(CultureInfo.InvariantCulture, $"{bytes / Math.Pow(1024, unit):0.#} {Units[unit]}");
    }

    public static string Percent(double share) => string.Create(CultureInfo.InvariantCulture, $"{Math.Floor(share * 100)}%");

    public static string Count(long count) =>
        count switch
        {
            < 100_000 => count.ToString("N0", CultureInfo.InvariantCulture),
            < 999_500 => (count / 1e3).ToString("0 k", CultureInfo.InvariantCulture),
            < 999_950_000 => (count / 1e6).ToString("0.# M", CultureInfo.InvariantCulture),
            _ => (count / 1e9).ToString("0.# G", CultureInfo.InvariantCulture),
        };

    public static string Count(long count, string one, string many) => $"{Count(count)} {(count == 1 ? one : many)}";

    public static string Time(TimeSpan time) =>
        time.TotalSeconds switch
        {
            0 => "0",
            < 0.01 => time.TotalMilliseconds.ToString("0.## ms", CultureInfo.InvariantCulture),
            < 1 => time.TotalMilliseconds.ToString("0 ms", CultureInfo.InvariantCulture),
            < 120 => time.TotalSeconds.ToString("0.## s", CultureInfo.InvariantCulture),
            < 3600 => string.Create(CultureInfo.InvariantCulture, $"{time.Minutes} min {time.Seconds} s"),
            _ => string.Create(CultureInfo.InvariantCulture, $"{(int)time.TotalHours} h {time.Minutes} min"),
        };

    public static string Moment(DateTimeOffset moment) =>
        moment.ToLocalTime().ToString("yyyy-MM-dd HH:mm:ss", CultureInfo.InvariantCulture);
}
