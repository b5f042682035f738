using System.Buffers;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Collections.Specialized;
using System.Globalization;
using System.Net;
using System.Numerics;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Extensions.Logging.Abstractions;

namespace DryadNet.Vertex.Tests;

/// <summary>What programs commonly capture from the class library must behave in another process as it does here.</summary>
public sealed class LibraryTypeTests
{
    [Fact]
    public void CommonTypes_BehaveAlikeInAnotherProcess()
    {
        Func<object>[] uses =
        [
            Use(SearchValues.Create("aeiou"), vowels => "xyza".AsSpan().IndexOfAny(vowels)),
            Use(SearchValues.Create(["cat", "dog"], StringComparison.OrdinalIgnoreCase), pets => "hot DOG".AsSpan().IndexOfAny(pets)),
            Use(CompositeFormat.Parse("{0:F1}!"), format => string.Format(CultureInfo.InvariantCulture, format, 1.25)),
            Use(NumberFormatInfo.InvariantInfo, format => 1.5.ToString(format)),
            Use(DateTimeFormatInfo.InvariantInfo, format => DateTime.UnixEpoch.ToString(format)),
            Use(Regex.Match("ab", "(?<x>a)(b)"), match => match.Groups["x"].Captures[0].Value + match.Groups[2]),
            Use(new FileInfo(typeof(LibraryTypeTests).Assembly.Location), file => (file.Name, file.Length)),
            Use(new NameValueCollection { ["Key"] = "v" }, values => values["KEY"]),
            Use(new ByLength { "ab" }, words => words[2]),
            Use(new PriorityQueue<string, int>([("b", 2), ("a", 1)]), queue => queue.Peek()),
            Use(new SortedSet<int> { 1, 2, 3 }.GetViewBetween(2, 3), view => view.Min),
            Use(new[] { 1, 2, 3 }.AsMemory(1), memory => memory.Span[0]),
            Use("text".AsMemory(1), memory => memory.ToString()),
            Use(default(ImmutableArray<int>), array => array.IsDefault),
            Use((new Complex(1, 2), Matrix4x4.Identity, (Half)1.5, ^1..), value => value),
            Use(new HashSet<IPEndPoint> { IPEndPoint.Parse("127.0.0.1:1") }, ends => ends.Contains(IPEndPoint.Parse("127.0.0.1:1"))),
            Use(HashSet<string>.CreateSetComparer(), sets => sets.Equals(["a"], ["a"])),
            Use(TimeProvider.System, time => time == TimeProvider.System),
            Use(Random.Shared, random => random == Random.Shared),
            Use(NullLogger.Instance, logger => logger == NullLogger.Instance),
        ];
        string expected = Results(uses);

        Assert.All(uses, use => Assert.Null(Shipping.Refusal(use)));
        Assert.Equal(expected, OtherProcess.Run(Run, Convert.ToBase64String(Codec.Serialize(uses))));
    }

    private static Func<object> Use<T>(T value, Func<T, object> use) => () => use(value);

    private static string Results(Func<object>[] uses) => string.Join('\n', uses.Select(use => use()));

    private static string Run(string input) => Results(Codec.Deserialize<Func<object>[]>(Convert.FromBase64String(input)));

    private sealed class ByLength : KeyedCollection<int, string>
    {
        protected override int GetKeyForItem(string item) => item.Length;
    }
}
