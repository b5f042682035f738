namespace DryadNet.Tests.Windows;

/// <summary>Seeded input with ties in every column, nulls, and one user who has about half of the rows.</summary>
public sealed record Click(int Id, int User, string? Page, DateTime Time, int Score, int? Bonus, decimal Price)
{
    public static readonly DateTime Start = new(2020, 1, 1);

    public static Click[] Make(int count, int users = 40, int seed = 1)
    {
        var random = new Random(seed);
        return
        [
            .. Enumerable
                .Range(0, count)
                .Select(id => new Click(
                    id,
                    random.Next(2) == 0 ? 7 : random.Next(users),
                    random.Next(12) is > 0 and var page ? $"/a/path/longer/than/an/inline/text/{page}" : null,
                    Start.AddMinutes(random.Next(count / 2)),
                    random.Next(-20, 20),
                    random.Next(3) == 0 ? null : random.Next(100),
                    random.Next(10_000) / 100m
                )),
        ];
    }
}
