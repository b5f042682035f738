using System.Reflection;
using System.Runtime.CompilerServices;
using MessagePack;

namespace DryadNet.Vertex;

internal sealed class StructCodec<T>(ObjectShape shape) : ValueCodec<T>
    where T : struct
{
    private readonly FieldCode<T> _fields = new(shape.Fields);

    public override void Write(ref MessagePackWriter writer, T value, ref CodecState state) =>
        _fields.Write(ref writer, ref value, ref state);

    public override T Read(ref MessagePackReader reader, ref CodecState state)
    {
        T value = default;
        _fields.Read(ref reader, ref value, ref state);
        return value;
    }
}

/// <summary>
/// Writes an object as its fields. The last field that can hold the class itself is followed in a loop, as a linked list needs.
/// </summary>
internal sealed class ClassCodec<T> : ValueCodec<T>
    where T : class
{
    private readonly ObjectShape _shape;
    private readonly FieldInfo[] _singletons;
    private readonly FieldCode<T> _fields;
    private readonly FieldInfo? _next;
    private readonly FieldCode<T>? _nextField;

    public ClassCodec(ObjectShape shape)
    {
        (_shape, _singletons) = (shape, shape.Singletons);
        _next = Array.FindLast(shape.Fields, field => field.FieldType != typeof(object) && field.FieldType.IsAssignableFrom(typeof(T)));
        _fields = new([.. shape.Fields.Where(field => field != _next)]);
        _nextField = _next is null ? null : new([_next]);
    }

    public override bool AllowsCycles => true;

    public override void Write(ref MessagePackWriter writer, T value, ref CodecState state)
    {
        if (_singletons.Length > 0)
        {
            writer.Write(IndexOfSingleton(value));
        }

        _fields.Write(ref writer, ref value, ref state);
        if (_next is null)
        {
            return;
        }

        T marker = value;
        for (long length = 1; _next.GetValue(value) is T next && next.GetType() == typeof(T) && IndexOfSingleton(next) < 0; length++)
        {
            if ((state.Context.KeepsIdentity && SharedInstances.IdOf(next) != 0) || state.Graph?.TryAdd(next, out _) == false)
            {
                break;
            }

            if (next == marker)
            {
                throw CodecState.Cycle(typeof(T));
            }

            (value, marker) = (next, long.IsPow2(length) ? next : marker);
            writer.Write(true);
            _fields.Write(ref writer, ref value, ref state);
        }

        writer.Write(false);
        _nextField!.Write(ref writer, ref value, ref state);
    }

    public override T Read(ref MessagePackReader reader, ref CodecState state)
    {
        int singleton = _singletons.Length > 0 ? reader.ReadInt32() : -1;
        T first = ReadOne(ref reader, ref state);
        if (_next != null)
        {
            T last = first;
            while (reader.ReadBoolean())
            {
                state.Graph?.Reserve();
                T next = ReadOne(ref reader, ref state);
                _next.SetValue(last, next);
                last = next;
            }

            _nextField!.Read(ref reader, ref last, ref state);
        }

        bool mustBeNew = singleton < 0 || (state.Context.IsCloning && !TypeSurvey.Of(typeof(T)).IsImmutable);
        return mustBeNew ? first : SingletonLike(first, _singletons[singleton]);
    }

    private T ReadOne(ref MessagePackReader reader, ref CodecState state)
    {
        var value = Unsafe.As<T>(RuntimeHelpers.GetUninitializedObject(_shape.Type));
        state.Graph?.Set(state.Graph.Latest, value);
        _fields.Read(ref reader, ref value, ref state);
        return value;
    }

    private int IndexOfSingleton(T value)
    {
        int index = _singletons.Length - 1;
        while (index >= 0 && _singletons[index].GetValue(null) != value)
        {
            index--;
        }

        return index;
    }

    // A static can be made from the clock or the environment, and then this process has another value than the one that was sent.
    private T SingletonLike(T copy, FieldInfo singleton) =>
        singleton.GetValue(null) is T own
        && own.GetType() == typeof(T)
        && Array.TrueForAll(_shape.Fields, field => IsAlike(field.GetValue(own), field.GetValue(copy)))
            ? own
            : copy;

    private static bool IsAlike(object? a, object? b) => Equals(a, b) || Codec.Serialize(a).AsSpan().SequenceEqual(Codec.Serialize(b));
}
