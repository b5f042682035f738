namespace DryadNet.Tests.Formats;

public sealed class ParquetQueryTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = Contexts.Create(new DryadOptions());

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void First_IsNotFailedByALaterRow_WhichTheErrorOfAWholeReadNames()
    {
        var at = new DateTime(2025, 3, 14, 9, 30, 0, DateTimeKind.Utc);
        _context.From<Loose>([new(1, at), new(2, null), new(3, at)]).WriteParquet(_folder["a.parquet"]);
        IQueryable<Event> events = _context.ReadParquet<Event>(_folder["a.parquet"]);

        Event first = events.First();
        Assert.Equal((1, at, DateTimeKind.Utc), (first.Id, first.At, first.At.Kind));
        string message = Assert.ThrowsAny<DryadException>(() => events.ToList()).Message;
        Assert.Matches("'At'.*in row 2\\..*nullable", message);
        Assert.DoesNotMatch("attempts|replay", message);
    }

    private sealed record Loose(int Id, DateTime? At);

    private sealed record Event(int Id, DateTime At);
}
