namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class ReusedObjectTests(Everywhere everywhere)
{
    [Theory]
    [InlineData(3)]
    [InlineData(20_000)]
    public void Source_GivesEachElementAsItWas(int count) => everywhere.Same(Rows(count), q => q.Select(r => r.Id + r.Cells[0]));

    [Fact]
    public void SecondInputOfZip_GivesEachElementAsItWas() => everywhere.Same([1, 2, 3], q => q.Zip(Rows(3), (n, r) => n * r.Id));

    [Fact]
    public void SequenceOfSelectMany_GivesEachElementAsItWas()
    {
        IEnumerable<Row> captured = Rows(3);
        everywhere.Same([1, 2, 3], q => q.SelectMany(_ => captured).Select(r => r.Id));
        everywhere.Same([1, 2, 40], q => q.SelectMany(n => Rows(n)).Select(r => r.Id));
        everywhere.Same([1, 2, 40], q => q.SelectMany(n => Rows(n)).Skip(1).Select((r, i) => r.Id * i));
        everywhere.Same([1, 2, 40], q => q.SelectMany(n => Rows(n)).Zip(Enumerable.Range(0, 50), (r, i) => r.Id * i));
    }

    private static IEnumerable<Row> Rows(int count)
    {
        var row = new Row();
        for (int id = 1; id <= count; id++)
        {
            (row.Id, row.Cells[0]) = (id, -2 * id);
            yield return row;
        }
    }

    private sealed class Row
    {
        public int Id { get; set; }

        public int[] Cells { get; } = new int[1];
    }
}
