namespace DryadNet.Storage.Tests.Formats;

internal enum Color
{
    Red,
    Green,
    Blue,
}

/// <summary>A member of each usual type.</summary>
internal sealed record Wide(
    int Id,
    long Big,
    short Small,
    byte Tiny,
    double Ratio,
    float Single,
    decimal Price,
    bool Flag,
    string Name,
    string? Note,
    int? Count,
    DateOnly Day,
    DateTime Time,
    DateTimeOffset Instant,
    TimeOnly Clock,
    TimeSpan Length,
    Guid Key,
    Color Color,
    Color? Shade,
    char Letter
)
{
    private static readonly string[] Texts =
    [
        "",
        "NA",
        "plain",
        "a,b",
        "say \"hi\"",
        "two\nlines",
        " padded ",
        "zażółć 😀 gęślą jaźń, long enough",
        "\\N",
        "a\r\nb\tc",
    ];

    public static Wide[] Samples(int count) =>
        [
            .. Enumerable
                .Range(0, count)
                .Select(i => new Wide(
                    i,
                    (i - 5) * 1_000_000_007_000L,
                    (short)-i,
                    (byte)i,
                    i / 7.0,
                    i / 3f,
                    (i - 3) * 1.25m,
                    i % 2 == 0,
                    Texts[i % Texts.Length],
                    i % 3 == 0 ? null : Texts[i % 7],
                    i % 4 == 0 ? null : i,
                    new DateOnly(1960, 1, 1).AddDays(i),
                    new DateTime(1969, 12, 31).AddMicroseconds(i * 123_456_789L),
                    new DateTimeOffset(2025, 1, 31, 1, 2, 3, TimeSpan.FromHours(i % 3)),
                    new TimeOnly(i % 24, 5, 6, 7),
                    TimeSpan.FromMinutes((i * 701) - 900),
                    new Guid(i, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10),
                    (Color)(i % 3),
                    i % 2 == 0 ? null : Color.Blue,
                    "a,\"é"[i % 4]
                )),
        ];
}
