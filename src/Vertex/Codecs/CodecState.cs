namespace DryadNet.Vertex;

/// <summary>What is known while one top-level value is written or read.</summary>
internal struct CodecState(CodecContext context)
{
    /// <summary>How deeply objects may nest. A chain through a member of the object's own class counts as one level.</summary>
    public const int MaxDepth = 200_000;

    /// <summary>Values less deep than this are not checked for cycles or for room on the stack.</summary>
    public const int ShallowDepth = 16;

    public readonly CodecContext Context = context;

    /// <summary>Set where the identity of objects is kept: in single values, and inside delegates.</summary>
    public ObjectGraph? Graph;

    public int Depth;

    private object? _ancestor;
    private int _ancestorDepth;

    public static DryadException Cycle(Type type) =>
        new(
            $"A value of type {type.Display()} refers back to itself, so it cannot be stored or sent. "
                + "Break the cycle, or mark the field that points back with [NonSerialized]."
        );

    /// <summary>Brent's method: the way down a cycle repeats, so it meets the ancestor that was noted at the last power of two.</summary>
    public void CheckDescent(object value)
    {
        if (Depth > _ancestorDepth && ReferenceEquals(value, _ancestor))
        {
            throw Cycle(value.GetType());
        }

        if (Depth > MaxDepth)
        {
            throw new DryadException(
                $"A value of type {value.GetType().Display()} lies more than {MaxDepth} objects deep, so it cannot be stored or sent. "
                    + "Keep such objects in a list or an array."
            );
        }

        if (int.IsPow2(Depth))
        {
            (_ancestor, _ancestorDepth) = (value, Depth);
        }
    }
}
