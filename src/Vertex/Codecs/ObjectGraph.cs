using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>Numbers the objects of one value in the order in which they are met, which is the same for its writer and its reader.</summary>
internal sealed class ObjectGraph
{
    private readonly Dictionary<object, int> _numbers = new(ReferenceEqualityComparer.Instance);
    private readonly List<object?> _objects = [];
    private readonly List<Action> _postponed = [];

    /// <summary>
    /// For the writer: the closures met, apart from the other objects, each with its number and the fields written so far.
    /// </summary>
    public Dictionary<object, (int Number, HashSet<FieldInfo> Written)> WrittenClosures { get; } = new(ReferenceEqualityComparer.Instance);

    /// <summary>For the writer: the objects met, with their numbers.</summary>
    public IReadOnlyDictionary<object, int> Written => _numbers;

    /// <summary>For the reader: the closures, by number.</summary>
    public List<object> ReadClosures { get; } = [];

    /// <summary>For the writer: objects under way that their reader can only make after their contents.</summary>
    public HashSet<object> Unfinished { get; } = new(ReferenceEqualityComparer.Instance);

    /// <summary>For the reader: how often an earlier object was referred to, which may not be complete yet.</summary>
    public int BackReferences { get; private set; }

    /// <summary>For the reader: the number of the object that is about to be read.</summary>
    public int Latest => _objects.Count - 1;

    /// <summary>Gives the object a number, or returns false and the number that it has.</summary>
    public bool TryAdd(object value, out int number)
    {
        number = _numbers.Count;
        return _numbers.TryAdd(value, number) || !_numbers.TryGetValue(value, out number);
    }

    public int Reserve()
    {
        _objects.Add(null);
        return Latest;
    }

    public void Set(int number, object value) => _objects[number] = value;

    public object Get(int number)
    {
        BackReferences++;
        return _objects[number]!;
    }

    /// <summary>Leaves work that needs complete objects, such as hashing them, until the whole value has been read.</summary>
    public void Postpone(Action work) => _postponed.Add(work);

    public void Complete() => _postponed.ForEach(work => work());
}
