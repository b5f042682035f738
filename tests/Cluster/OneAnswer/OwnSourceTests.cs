namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class OwnSourceTests(Everywhere everywhere)
{
    private static int s_factor;

    [Fact]
    public void Elements_ComeInTheOrderOfTheSplits_AndGoThroughEveryKindOfOperator() =>
        everywhere.Each(context =>
        {
            var source = new Listed<int[], Row>(
                [
                    [5, 0],
                    [],
                    [.. Enumerable.Range(0, 3000)],
                    [7],
                ],
                split => split.Select(n => new Row(n, $"{n % 7}"))
            );
            Row[] all = [.. source.Splits.SelectMany(source.Elements)];
            IQueryable<Row> rows = context.ReadFrom(source);

            Assert.Equal(all, rows);
            Assert.Equal(all.Length, rows.Count());
            Assert.Equal(all.OrderBy(row => row.Name), rows.OrderBy(row => row.Name));
            Assert.Equal(
                all.Join(all.Where(row => row.Id < 9), row => row.Id, row => row.Id, (a, b) => a.Name + b.Name),
                rows.Join(rows.Where(row => row.Id < 9), row => row.Id, row => row.Id, (a, b) => a.Name + b.Name)
            );
        });

    [Fact]
    public void NoSplits_GiveNoElements() =>
        everywhere.Each(context => Assert.Equal([-1], context.ReadFrom(new Listed<int, int>([], n => [n])).DefaultIfEmpty(-1)));

    [Fact]
    public void Strings_StayAsTheyAre() =>
        everywhere.Each(context =>
            Assert.Equal(
                ["é", null, "\ud800"],
                context.ReadFrom(new Listed<string, string>(["é", null, "\ud800"], text => [text])).Distinct()
            )
        );

    [Fact]
    public void EndlessOrFailingSource_IsReadOnlyAsFarAsIsWanted() =>
        everywhere.Each(context =>
        {
            Assert.Equal([0, 1, 2], context.ReadFrom(new Listed<int, int>([0], first => Enumerable.InfiniteSequence(first, 1))).Take(3));
            IQueryable<int> failing = context.ReadFrom(
                new Listed<int, int>([6, 0], top => Enumerable.Range(0, 9).Select(n => 60 / (top - n)))
            );
            Assert.Equal([10, 12, 15, 20, 30], failing.Take(5));
            Assert.IsType<DivideByZeroException>(Assert.ThrowsAny<Exception>(() => failing.Count()).GetBaseException());
        });

    [Fact]
    public void StaticsAndCounters_ReachTheSource() =>
        everywhere.Each(context =>
        {
            s_factor += 3;
            DryadCounter reads = context.Counter("reads");
            Assert.Equal([s_factor, 2 * s_factor], context.ReadFrom(new Scaled(reads)));
            Assert.Equal(2, reads.Value);
        });

    [Fact]
    public void SourceOrSplitThatCannotTravel_IsRefusedInEveryContext() =>
        everywhere.Each(context =>
        {
            using var stream = new FileStream(typeof(Row).Assembly.Location, FileMode.Open, FileAccess.Read);
            IQueryable<long> holding = context.ReadFrom(new Listed<Stream, long>([stream], split => [split.Length]));
            Assert.Contains("cannot be sent to workers", Assert.Throws<DryadPlanException>(() => holding.Count()).Message);
            Assert.Contains(
                "A split of ReadFrom(Opening) cannot be sent",
                Assert.ThrowsAny<DryadException>(() => context.ReadFrom(new Opening()).Count()).Message
            );
        });

    [Fact]
    public void LocatedSplits_AreReadByTheirWorkers_AlsoForASortAndAfterConcat()
    {
        string[] workers = [.. Enumerable.Range(0, 12).Select(i => i % 3 == 0 ? "worker-1" : "worker-2")];
        everywhere.Each(context =>
        {
            IQueryable<string> readers = context.ReadFrom(new Readers(workers));
            string[] expected = context == everywhere.OnCluster ? workers : [.. workers.Select(_ => "client")];
            Assert.Equal(expected, readers);
            Assert.Equal(expected.Order(), readers.OrderBy(name => name));
            Assert.Equal(["x", .. expected, .. expected], context.From(["x"]).Concat(readers).Concat(readers));
        });
    }

    private sealed record Row(int Id, string Name);

    private sealed record Listed<TSplit, T>(TSplit[] Splits, Func<TSplit, IEnumerable<T>> Elements) : IDryadSource<T, TSplit>
    {
        public IEnumerable<TSplit> Split(int wanted) => wanted > 0 ? Splits : throw new ArgumentOutOfRangeException(nameof(wanted));

        public IEnumerable<T> Read(TSplit split, CancellationToken cancellationToken) => Elements(split);
    }

    private sealed class Scaled(DryadCounter reads) : IDryadSource<int, int>
    {
        public IEnumerable<int> Split(int wanted) => [1, 2];

        public IEnumerable<int> Read(int split, CancellationToken cancellationToken)
        {
            reads.Add();
            yield return split * s_factor;
        }
    }

    private sealed class Opening : IDryadSource<int, object>
    {
        public IEnumerable<object> Split(int wanted) => [Thread.CurrentThread];

        public IEnumerable<int> Read(object split, CancellationToken cancellationToken) => [1];
    }

    private sealed record Readers(string[] Workers) : IDryadSource<string, string>
    {
        public IEnumerable<string> Split(int wanted) => Workers;

        public IEnumerable<string> Locations(string split) => [split];

        // A split that is read elsewhere fails, also when that is only for a sample.
        public IEnumerable<string> Read(string split, CancellationToken cancellationToken) =>
            Gate.Worker == split || Gate.Worker == "client"
                ? [Gate.Worker]
                : throw new DryadException($"{split} was read on {Gate.Worker}.");
    }
}
