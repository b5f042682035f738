using System.Runtime.CompilerServices;
using System.Text;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>
/// The codec for a variable of a reference type. Before the object's own bytes comes nil for null, true for exactly the declared
/// type, the name of any other type, or the number of an object that was written before. False and an id may precede
/// those for one of the <see cref="SharedInstances"/>.
/// </summary>
internal sealed class ReferenceCodec<T> : ValueCodec<T?>
    where T : class
{
    private const int MaxStackChars = 256;

    private readonly Type _declared = typeof(T);
    private readonly bool _travelsAsDeclared = TypeShape.Of(typeof(T)) is not SequenceShape and var shape && shape.Type == typeof(T);
    private readonly bool _mayBeShared = SharedInstances.CanBeIn(typeof(T));
    private ValueCodec? _exact;

    private ValueCodec ExactCodec => _exact ??= Exact(_declared);

    public override void Write(ref MessagePackWriter writer, T? value, ref CodecState state)
    {
        if (value is null)
        {
            writer.WriteNil();
            return;
        }

        ObjectGraph? graph = value is Delegate ? null : state.Graph;
        if (graph != null && !graph.TryAdd(value, out int number))
        {
            writer.Write(graph.Unfinished.Contains(value) ? throw CodecState.Cycle(value.GetType()) : number);
            return;
        }

        // The object's own bytes still follow, for a reader that has not been given it.
        if (_mayBeShared && state.Context.KeepsIdentity && SharedInstances.IdOf(value) is not 0 and long id)
        {
            writer.Write(false);
            writer.Write(id);
        }

        object content = value;
        ValueCodec codec;
        if (_travelsAsDeclared && value.GetType() == _declared)
        {
            writer.Write(true);
            codec = ExactCodec;
        }
        else
        {
            codec = WriteType(ref writer, ref content);
        }

        bool isGuarded = graph != null && !codec.AllowsCycles && graph.Unfinished.Add(value);
        if (++state.Depth < CodecState.ShallowDepth)
        {
            codec.WriteBoxed(ref writer, content, ref state);
        }
        else
        {
            DeepStack.Write(codec, ref writer, content, ref state);
        }

        state.Depth--;
        if (isGuarded)
        {
            graph!.Unfinished.Remove(value);
        }
    }

    public override T? Read(ref MessagePackReader reader, ref CodecState state) => Read(ref reader, ref state, shared: null);

    private T? Read(ref MessagePackReader reader, ref CodecState state, T? shared)
    {
        ValueCodec codec;
        switch (reader.NextMessagePackType)
        {
            case MessagePackType.Nil:
                reader.ReadNil();
                return null;
            case MessagePackType.Integer:
                return (T)state.Graph!.Get(reader.ReadInt32());
            case MessagePackType.Boolean:
                if (!reader.ReadBoolean())
                {
                    return Read(ref reader, ref state, SharedInstances.Find(reader.ReadInt64()) as T);
                }

                codec = ExactCodec;
                break;
            default:
                codec = Exact(ReadType(ref reader));
                break;
        }

        ObjectGraph? graph = codec is DelegateCodec ? null : state.Graph;
        int number = graph?.Reserve() ?? 0;
        object value = (
            ++state.Depth < CodecState.ShallowDepth ? codec.ReadBoxed(ref reader, ref state) : DeepStack.Read(codec, ref reader, ref state)
        )!;
        state.Depth--;

        // A clone is asked for in order to be changed. What lies within it is the program's own, and keeps its identity.
        bool mustBeNew = state.Context.IsCloning && state.Depth == 0 && !TypeSurvey.Of(value.GetType()).IsImmutable;
        value = mustBeNew ? value : shared ?? value;
        graph?.Set(number, value);
        return (T)value;
    }

    private static ValueCodec WriteType(ref MessagePackWriter writer, ref object content)
    {
        TypeShape shape = TypeShape.Of(content.GetType());
        if (shape is SequenceShape sequence)
        {
            content =
                sequence.Evaluate(content) as T
                ?? throw new DryadException(
                    $"An iterator that is held as {typeof(T).Display()} cannot be stored or sent. "
                        + "Hold it as an IEnumerable, or call ToList on it."
                );
            shape = TypeShape.Of(content.GetType());
        }

        writer.Write(PortableTypeNames.Of(shape.Type));
        return Exact(shape.Type);
    }

    [SkipLocalsInit]
    private static Type ReadType(ref MessagePackReader reader)
    {
        if (!reader.TryReadStringSpan(out ReadOnlySpan<byte> utf8))
        {
            return PortableTypeNames.Resolve(reader.ReadString());
        }

        Span<char> name = utf8.Length <= MaxStackChars ? stackalloc char[MaxStackChars] : new char[utf8.Length];
        return PortableTypeNames.Resolve(name[..Encoding.UTF8.GetChars(utf8, name)]);
    }
}
