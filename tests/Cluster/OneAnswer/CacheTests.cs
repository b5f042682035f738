using System.Collections.Concurrent;
using System.Security.Cryptography;
using System.Text;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class CacheTests(Everywhere everywhere)
{
    private static readonly int[] Numbers = [1, 2, 3, 2, 1, 4];
    private static readonly ConcurrentDictionary<int, int> Doubles = [];
    private static readonly ConcurrentDictionary<int, int> Ids = [];
    private static readonly ConcurrentBag<StringBuilder> Pool = [];
    private static readonly SHA256 Sha = SHA256.Create();
    private static readonly Random Jitter = new();
    private static int s_lookups;

    [Fact]
    public void PoolsStatisticsAndEviction_StayAllowed()
    {
        var recent = new RecentSquares();
        everywhere.Same(Numbers, q => q.Select(n => $"{recent.Get(n)} {Pooled(n)} {Doubled(Doubled(n))} {Locked(n)}"));
    }

    [Fact]
    public void CacheThatHandsOutIds_IsRefused() =>
        everywhere.Refused(Numbers, q => q.Map(n => Ids.GetOrAdd(n, _ => Ids.Count)), "'CacheTests.Ids'");

    [Fact]
    public void HashAlgorithmWithoutALock_IsRefused() =>
        everywhere.Refused(Numbers, q => q.Map(n => Sha.ComputeHash([(byte)n])[0]), "'CacheTests.Sha'", "HashData");

    private static int Doubled(int n)
    {
        Interlocked.Increment(ref s_lookups);
        return Doubles.GetOrAdd(n, 2 * n);
    }

    private static string Pooled(int n)
    {
        StringBuilder text = Pool.TryTake(out StringBuilder used) ? used : new();
        string result = text.Clear().Append(n).ToString();
        Pool.Add(text);
        return result;
    }

    private static int Locked(int n)
    {
        lock (Sha)
        {
            return Sha.ComputeHash([(byte)n])[0] + Jitter.Next(1);
        }
    }

    private sealed class RecentSquares
    {
        private readonly Dictionary<int, LinkedListNode<(int Key, int Value)>> _nodes = [];
        private readonly LinkedList<(int Key, int Value)> _order = [];

        public int Get(int key)
        {
            lock (_nodes)
            {
                if (_nodes.TryGetValue(key, out LinkedListNode<(int Key, int Value)> node))
                {
                    _order.Remove(node);
                    _order.AddFirst(node);
                    return node.Value.Value;
                }

                if (_nodes.Count == 2)
                {
                    _nodes.Remove(_order.Last.Value.Key);
                    _order.RemoveLast();
                }

                _nodes[key] = _order.AddFirst((key, key * key));
                return key * key;
            }
        }
    }
}
