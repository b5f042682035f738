using System.Collections.Concurrent;
using System.Data;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace DryadNet.Cluster.Tests;

/// <summary>Statics that no call in the job's code leads to, and those whose objects the program fills after their initializers.</summary>
[Collection(nameof(Everywhere))]
public sealed class IndirectStaticTests(Everywhere everywhere)
{
    private static readonly int[] Numbers = [1, 2, 3, 4];
    private static readonly List<int> Listed = [];
    private static readonly IEnumerable<int> Negated = Listed.Select(n => -n);
    private static readonly ConcurrentDictionary<int, Tenant> Tenants = [];
    private static readonly Tenant[] Defaults = [new()];
    private static readonly DataTable Table = new();
    private static int s_rate;

    private interface IRule
    {
        int Apply(int value);
    }

    [Fact]
    public void CodeThatIsFoundByName_ReadsWhatMainSet()
    {
        string name = typeof(Scaling).FullName;
        s_rate = 2;
        everywhere.Same(Numbers, q => q.Map(n => ((IRule)Activator.CreateInstance(typeof(IRule).Assembly.GetType(name))).Apply(n)));
        s_rate = 3;
        everywhere.Same(Numbers, q => q.Map(n => (int)typeof(Scaling).GetMethod("Apply").Invoke(new Scaling(), [n])));
        s_rate = 4;
        everywhere.Same(Numbers, q => q.Map(n => JsonSerializer.Serialize(new Priced { Price = n })));
    }

    [Fact]
    public void DelegateInARow_ReadsWhatMainSet()
    {
        s_rate = 5;
        everywhere.Same<Func<int, int>>([n => n * s_rate], q => q.Sum(rule => rule(2)));
    }

    [Fact]
    public void QueryOverAStatic_SeesWhatMainAdded()
    {
        Listed.Add(2);
        everywhere.Same(Numbers, q => q.Map(n => Negated.Contains(-n)));
    }

    [Fact]
    public void EntriesThatCannotTravel_AreRefused_UnlessTheInitializerMadeThem()
    {
        Tenants[1] = new Tenant();
        Table.Rows.Add();
        everywhere.Refused(Numbers, q => q.Map(n => Tenants.ContainsKey(n)), "'IndirectStaticTests.Tenants'");
        everywhere.Refused(Numbers, q => q.Map(n => Table.Rows.Count), "'IndirectStaticTests.Table'");
        everywhere.Same(Numbers, q => q.Map(n => n * Defaults[0].Turns.CurrentCount));
    }

    private sealed class Tenant
    {
        public SemaphoreSlim Turns { get; } = new(2);
    }

    private sealed class Scaling : IRule
    {
        public int Apply(int value) => value * s_rate;
    }

    private sealed class Priced
    {
        [JsonConverter(typeof(Taxing))]
        public int Price { get; init; }
    }

    private sealed class Taxing : JsonConverter<int>
    {
        public override int Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options) => reader.GetInt32() / s_rate;

        public override void Write(Utf8JsonWriter writer, int value, JsonSerializerOptions options) =>
            writer.WriteNumberValue(value * s_rate);
    }
}
