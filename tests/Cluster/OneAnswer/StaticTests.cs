using System.Collections.Concurrent;
using System.Globalization;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed partial class StaticTests(Everywhere everywhere)
{
    private static readonly int[] Numbers = [1, 2, 3, 4];

    private interface IRule
    {
        int Apply(int value);
    }

    [Fact]
    public void HelperAndProperty_ReadWhatMainSet_InEachJob()
    {
        foreach (int rate in (int[])[2, 5])
        {
            Settings.Rate = rate;
            Settings.Names[rate] = $"rate {rate}";
            everywhere.Same(
                Numbers.Select(n => new Sale(n)).ToArray(),
                q =>
                    q.Select(s =>
                        $"{Tax(s.Amount)} {s.Taxed} {Settings.NameOf(s.Amount)} {s} {JsonSerializer.Serialize(s, JsonSerializerOptions.Web)}"
                    )
            );
        }
    }

    [Fact]
    public void Override_DelegateAndIterator_ReadWhatMainSet()
    {
        (Settings.Rate, Settings.Hook) = (7, n => n + Settings.Rate);
        IRule rule = new Scaling();
        everywhere.Same(Numbers, q => q.Select(n => rule.Apply(n)).FlatMap(Multiples).Map(n => Settings.Hook(n)));
    }

    [Fact]
    public void Initializer_ThatReadsAnotherStatic_Succeeds()
    {
        Settings.Text = "12";
        everywhere.Same(Numbers, q => q.Select(n => Derived.Add(n)));
    }

    [Fact]
    public void ObjectThatCannotTravel_GivesTheMembersThatAreRead()
    {
        Service.Current.Factor = 9;
        Service.Lazily.Value.Factor = 4;
        everywhere.Same(Numbers, q => q.Select(n => Service.Scale(n)));
    }

    [Fact]
    public void HandleThatMainSet_IsRefused()
    {
        Settings.Gate = new SemaphoreSlim(3);
        everywhere.Refused(Numbers, q => q.Sum(n => Settings.Free(n)), "'Settings.Gate'", "initializer", "WorkerLocal");
    }

    [Fact]
    public void CachesLocksAndBuffers_StayAllowed() => everywhere.Same(Numbers, q => q.Select(n => Harmless.All(n)));

    [Fact]
    public void AmbientValues_AreTheCallers()
    {
        CultureInfo.CurrentUICulture = new CultureInfo("nb-NO");
        (Ambient.Tenant.Value, Ambient.Level) = ("acme", 3);
        everywhere.Same(Numbers, q => q.Select(n => Ambient.Describe(n)));
        (Ambient.Tenant.Value, Ambient.Level) = (null, 0);
        everywhere.Same(Numbers, q => q.Select(n => Ambient.Describe(n)));
    }

    [Fact]
    public void SharedInstance_IsItself_AfterASpill()
    {
        Item[] items = [.. Enumerable.Range(0, 30_000).Select(n => new Item(n, n % 3 == 0 ? Units.Kg : Units.ByName["lb"]))];
        everywhere.Same(items, q => q.OrderBy(x => -x.Id).Skip(1).Count(x => x.IsKg || (x.IsPound && x.Id < 10)));
        everywhere.Same(items, q => q.Count(x => x.Unit == Units.Kg));
        Dictionary<Unit, int> grams = new() { [Units.Kg] = 1000 };
        everywhere.Same(items[..9], q => q.Map(x => grams.GetValueOrDefault(x.Unit)));
        var stone = new Unit("st");
        everywhere.Refused([new Item(1, stone)], q => q.Map(x => x.Unit == stone), "by reference");
        everywhere.Each(context =>
        {
            using DryadTable<Item> table = context.From(items).Materialize();
            Assert.Equal(10_000, table.Count(x => x.IsKg));
            Assert.Equal(20_000, table.Count(x => x.IsPound));
            Assert.Same(Units.Kg, table.First().Unit);
        });
    }

    [Fact]
    public async Task JobsAtOnce_EachHaveTheirOwnValues()
    {
        IQueryable<int> query = everywhere.OnCluster.From(Numbers, 4).Select(n => Tax(n));
        Settings.Rate = 1;
        using IEnumerator<int> first = query.GetEnumerator();
        Assert.True(first.MoveNext());
        Settings.Rate = 10;
        Assert.Equal(100, await Task.Run(() => query.Sum()));
        Settings.Rate = 1;
        Assert.True(first.MoveNext());
        Assert.Equal(2, first.Current);
    }

    private static int Tax(int amount) => amount * Settings.Rate;

    private static IEnumerable<int> Multiples(int n)
    {
        yield return n * Settings.Rate;
    }

    private static class Settings
    {
        public static readonly Dictionary<int, string> Names = [];
        public static int Rate;
        public static string Text;
        public static SemaphoreSlim Gate;

        public static Func<int, int> Hook { get; set; }

        public static string NameOf(int n) => Names.GetValueOrDefault(n);

        public static int Free(int n) => Gate?.CurrentCount ?? n;
    }

    private static class Derived
    {
        private static readonly int Parsed = int.Parse(Settings.Text);

        public static int Add(int n) => n + Parsed;
    }

    private static class Ambient
    {
        public static readonly AsyncLocal<string> Tenant = new();

        [ThreadStatic]
        public static int Level;

        public static string Describe(int n) => $"{n} {CultureInfo.CurrentUICulture.Name} {Tenant.Value} {Level}";
    }

    private static partial class Harmless
    {
        private static readonly ConcurrentDictionary<int, string> Cache = [];
        private static readonly ConcurrentDictionary<int, long> Fibonacci = [];
        private static readonly Dictionary<int, int> Memo = [];
        private static readonly object Gate = new();
        private static readonly Lazy<int[]> Squares = new(() => [0, 1, 4, 9, 16]);
        private static readonly ThreadLocal<StringBuilder> Builders = new(() => new());
        private static readonly System.Buffers.SearchValues<char> Digits = System.Buffers.SearchValues.Create("12");
        private static readonly TextWriter Log = TextWriter.Null;
        private static List<int> s_primes;
        private static Dictionary<int, int> s_table;

        [ThreadStatic]
        private static StringBuilder t_text;

        public static string All(int n)
        {
            Log.WriteLine(n);
            s_primes ??= [2, 3, 5, 7, 11];
            StringBuilder text = (t_text ??= new()).Clear().Append(Cache.GetOrAdd(n, key => $"#{key}"));
            text.Append(s_primes[n]).Append(Squares.Value[n]).Append(Memoized(n)).Append(Fib(n)).Append(Looked(n));
            return Builders
                .Value.Clear()
                .Append(Number().Match($"{text}").Value)
                .Append(text)
                .Append($"{n}".AsSpan().IndexOfAny(Digits))
                .ToString();
        }

        private static int Memoized(int n)
        {
            lock (Gate)
            {
                if (!Memo.TryGetValue(n, out int value))
                {
                    value = n * n;
                    Memo[n] = value;
                }

                return value;
            }
        }

        private static long Fib(int n) =>
            n < 2 ? n
            : Fibonacci.TryGetValue(n, out long known) ? known
            : Fibonacci[n] = Fib(n - 1) + Fib(n - 2);

        private static int Looked(int n)
        {
            lock (Gate)
            {
                if (s_table == null)
                {
                    Load();
                }
            }

            return s_table[n];
        }

        private static void Load()
        {
            s_table = [];
            for (int i = 0; i < 9; i++)
            {
                s_table.Add(i, -i);
            }
        }

        [GeneratedRegex(@"\d+")]
        private static partial Regex Number();
    }

    private static class Units
    {
        public static readonly Unit Kg = new("kg");
        public static readonly Dictionary<string, Unit> ByName = new() { ["lb"] = new("lb") };
    }

    private sealed class Service : IDisposable
    {
        public static readonly Lazy<Service> Lazily = new(() => new Service());

        private readonly SemaphoreSlim _turns = new(2);

        public static Service Current { get; } = new();

        public int Factor { get; set; }

        public static int Scale(int n) => (n * Current.Factor * Current._turns.CurrentCount) + Lazily.Value.Factor;

        public void Dispose() => _turns.Dispose();
    }

    private sealed class Scaling : IRule
    {
        public int Apply(int value) => value * Settings.Rate;
    }

    private sealed class Unit(string name)
    {
        public string Name => name;
    }

    private sealed record Item(int Id, Unit Unit)
    {
        public bool IsKg => Unit == Units.Kg;

        public bool IsPound => Unit == Units.ByName["lb"];
    }

    private sealed record Sale(int Amount)
    {
        public int Taxed => Amount * Settings.Rate;
    }
}
