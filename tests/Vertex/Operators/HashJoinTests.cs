using DryadNet.Jobs;
using Keyed = DryadNet.Vertex.Cell<(int Key, int Id)>;

namespace DryadNet.Vertex.Tests;

/// <summary>A full join with a residual condition, which no operator can spell, so the kernel is driven here.</summary>
public sealed class HashJoinTests
{
    [Theory]
    [InlineData(3000, true, false)]
    [InlineData(400, false, false)]
    [InlineData(400, false, true)]
    [InlineData(2, false, true)]
    public void FullJoin_YieldsRowsAlone_WhoseEqualKeysFailTheResidualCondition(int keys, bool rightIsUnique, bool spills)
    {
        var random = new Random(keys);
        Keyed[] left = [.. Enumerable.Range(1, 500).Select(id => new Keyed((random.Next(keys + 1), id)))],
            right = [.. Enumerable.Range(1, 2000).Select(id => new Keyed((rightIsUnique ? id : random.Next(keys), id)))];
        (int Left, int Right)[] pairs =
        [
            .. from a in left from b in right where default(Joining).Matches(a, b) select (a.Value.Id, b.Value.Id),
        ];
        IEnumerable<(int, int)> expected =
        [
            .. pairs,
            .. left.Select(row => row.Value.Id).Except(pairs.Select(pair => pair.Left)).Select(id => (id, 0)),
            .. right.Select(row => row.Value.Id).Except(pairs.Select(pair => pair.Right)).Select(id => (0, id)),
        ];

        var program = new JoinProgram(left, right);
        long spilled = Run(program, memoryBytes: spills ? 4 << 10 : 16 << 20).BytesSpilled;

        Assert.Equal(spills, spilled > 0);
        Assert.Equal(expected.Order(), program.Ids.Order());
    }

    private static VertexResult Run(StageProgram program, long memoryBytes)
    {
        DirectoryInfo scratch = Directory.CreateTempSubdirectory();
        try
        {
            using var job = new JobEnvironment
            {
                JobId = "join",
                Settings = new JobSettings(),
                Captures = [],
                ChannelMemory = new MemoryAccount(0),
                SlotMemoryBytes = memoryBytes,
                ScratchDirectory = scratch.FullName,
                Slots = 1,
            };
            var context = new VertexContext
            {
                Job = job,
                AttemptName = "join",
                FirstPartition = 0,
                PartitionCount = 1,
                Inputs = [],
            };
            return program.Run(context).Result;
        }
        finally
        {
            scratch.Delete(recursive: true);
        }
    }

    private readonly struct Joining : IJoining<Keyed, Keyed>
    {
        public static JoinKind Kind => JoinKind.Full;

        public ulong HashLeft(in Keyed row) => (ulong)row.Value.Key;

        public ulong HashRight(in Keyed row) => (ulong)row.Value.Key;

        // A third of the left rows and half of the right ones fail with every partner.
        public bool Matches(in Keyed left, in Keyed right) => left.Value.Key == right.Value.Key && left.Value.Id % 3 > right.Value.Id % 4;

        public int Compare(in Keyed left, in Keyed right) => 0;
    }

    private sealed class JoinProgram(Keyed[] left, Keyed[] right) : StageProgram, IStageOutput
    {
        /// <summary>The two sides of each row that the join has yielded. A missing side is zero.</summary>
        public List<(int, int)> Ids { get; } = [];

        void IStageOutput.StartPartition(int partition) { }

        VertexOutput IStageOutput.Finish() => new([], [], null);

        protected override IStageOutput Start() => this;

        protected override void RunPartition()
        {
            HashJoin<Keyed, Keyed, Joining> join = Own(new HashJoin<Keyed, Keyed, Joining>(this, default, step: -1, Note));
            join.Build(null, () => join.Right.Append(right));
            join.Append(left);
            join.Finish();
        }

        private void Note(ReadOnlySpan<Match<Keyed, Keyed>> matches)
        {
            foreach (Match<Keyed, Keyed> match in matches)
            {
                Ids.Add((match.Left.Value.Id, match.Right.Value.Id));
            }
        }
    }
}
