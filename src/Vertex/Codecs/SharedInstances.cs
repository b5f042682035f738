using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The objects that arrive as themselves, because code may compare them by reference: those that the program's statics hold. The client
/// gives each an id. A worker learns the id with its copy of the static, and the codec writes the id before the object's own bytes.
/// </summary>
internal static class SharedInstances
{
    private static readonly ConditionalWeakTable<object, StrongBox<long>> Ids = [];
    private static readonly ConcurrentDictionary<long, WeakReference<object>> Objects = [];
    private static volatile bool s_isAny;
    private static int s_sweepAt = 1024;
    private static int s_added;

    /// <summary>Whether an object that a variable of this type holds can be one of them.</summary>
    public static bool CanBeIn(Type declared) =>
        !declared.IsFramework()
        || declared == typeof(object)
        || declared == typeof(TimeZoneInfo)
        || declared.IsAssignableTo(typeof(IFormatProvider));

    /// <summary>Whether it is an object whose identity can matter to the program.</summary>
    public static bool CanBe(object value) =>
        value is not (ValueType or Array or Delegate or DryadCounter or IWorkerLocal) && CanBeIn(value.GetType());

    /// <summary>Zero if the object has no id.</summary>
    public static long IdOf(object value) => s_isAny && Ids.TryGetValue(value, out StrongBox<long>? id) ? id.Value : 0;

    public static object? Find(long id) =>
        Objects.TryGetValue(id, out WeakReference<object>? known) && known.TryGetTarget(out object? value) ? value : null;

    /// <summary>On the client: the object's id, which it gets if it has none.</summary>
    public static long Share(object value)
    {
        lock (Ids)
        {
            // Random, since a replay or a job within a job meets the ids of another process.
            if (IdOf(value) == 0)
            {
                Adopt(Random.Shared.NextInt64(1, long.MaxValue), value);
            }

            return IdOf(value);
        }
    }

    /// <summary>On a worker: makes this object the one that stands for the client's.</summary>
    public static void Adopt(long id, object value)
    {
        lock (Ids)
        {
            Ids.AddOrUpdate(value, new StrongBox<long>(id));
            Objects[id] = new WeakReference<object>(value);
            s_isAny = true;
            if (++s_added >= s_sweepAt)
            {
                Objects.Keys.Where(known => Find(known) is null).ToList().ForEach(gone => Objects.TryRemove(gone, out _));
                (s_added, s_sweepAt) = (0, 1024 + Objects.Count);
            }
        }
    }
}
