using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Samples;

public sealed class Plain
{
    private readonly int _id;
    private long _count = 3;
    private DateTime? _when = null;

    public Plain(string name, int id)
    {
        _id = id;
        Name = name;
    }

    public int Id
    {
        get { return _id; }
    }

    public string Name { get; set; }

    public int Twice
    {
        get { return _id * 2; }
        set { _count = value / 2; }
    }

    public object Boxed => _when;
}

public sealed class Computing(int id)
{
    public int Id { get; } = id + 1;
}

public struct Point
{
    public Point(int x, int y)
    {
        X = x;
        Y = y;
    }

    public int X { get; }

    public int Y { get; }
}

public class Holder<T>
{
    private readonly System.IO.Stream _unused = System.IO.Stream.Null;
    private readonly int _step = 10;

    public Func<int, int> Stepper(int extra)
    {
        return x => Enumerate(x).GetEnumerator() is var e && e.MoveNext() ? Later(e.Current).Result + extra : 0;
    }

    private IEnumerable<int> Enumerate(int x)
    {
        yield return x > 0 ? x + _step : 0;
    }

    private async Task<int> Later(int x)
    {
        await Task.CompletedTask;
        return x + _step;
    }
}

public static class Values
{
    public static object Key(string name, double score) => new { Name = name, Score = score };

    public static Func<int, int> AddsTwentyFive() => new Holder<string>().Stepper(5);

    public static object Lazy()
    {
        return Count();

        static IEnumerable<int> Count()
        {
            yield return 1;
            yield return 2;
        }
    }
}
