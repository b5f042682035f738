using System.Reflection;
using System.Runtime.CompilerServices;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>
/// Writes a delegate as its methods and, of each target, the fields that the method reads. Delegates that share a closure still
/// share it afterwards: each adds the fields that the ones before it did not need.
/// </summary>
internal sealed class DelegateCodec(Type type) : ValueCodec<Delegate>
{
    public override void Write(ref MessagePackWriter writer, Delegate value, ref CodecState state)
    {
        // Recursion through a closure meets the same delegate twice, which is not an endless descent.
        var inner = new CodecState(state.Context) { Depth = state.Depth, Graph = state.Graph ?? new ObjectGraph() };
        Delegate[] list = value.GetInvocationList();
        writer.Write(list.Length);
        foreach (Delegate single in list)
        {
            if (ValueWalker.IsDynamic(single.Method))
            {
                throw new DryadException(
                    $"A value cannot be stored or sent: {Shipping.Refusal(single)}. Use a lambda or a method instead."
                );
            }

            Declared<MethodInfo>.Write(ref writer, single.Method, ref inner);
            WriteLink(ref writer, single.Target, single.Target is null ? null : ClosureUse.Of(single.Method, single.Target), ref inner);
        }
    }

    public override Delegate Read(ref MessagePackReader reader, ref CodecState state)
    {
        CodecState inner = state with { Graph = state.Graph ?? new ObjectGraph() };
        Delegate? result = null;
        for (int count = reader.ReadInt32(); count > 0; count--)
        {
            MethodInfo method = Declared<MethodInfo>.Read(ref reader, ref inner);
            object? target = ReadLink(ref reader, ref inner);
            result = Delegate.Combine(result, Bind(method, target));
        }

        if (state.Graph is null)
        {
            inner.Graph!.Complete();
        }

        return result!;
    }

    // CreateDelegate would pick the target's override, although the delegate may have been made from base.Method.
    private Delegate Bind(MethodInfo method, object? target) =>
        !method.IsStatic && target is not (null or ValueType)
            ? (Delegate)Activator.CreateInstance(type, target, method.MethodHandle.GetFunctionPointer())!
            : Delegate.CreateDelegate(type, target, method);

    private static void WriteLink(ref MessagePackWriter writer, object? link, ClosureUse? use, ref CodecState state)
    {
        if (link is null || !use!.IsPartial(link))
        {
            writer.WriteNil();
            Declared<object?>.Write(ref writer, link, ref state);
            return;
        }

        var closures = state.Graph!.WrittenClosures;
        bool isNew = closures.TryAdd(link, (closures.Count, []));
        (int number, HashSet<FieldInfo> written) = closures[link];
        writer.Write(number);
        if (isNew)
        {
            writer.Write(PortableTypeNames.Of(link.GetType()));
        }

        FieldInfo[] fields = FieldsOf(link);
        for (int i = 0; i < fields.Length; i++)
        {
            FieldInfo field = fields[i];
            if (use.Reads(field) && ClosureUse.IsLink(field))
            {
                writer.Write(i);
                WriteLink(ref writer, field.GetValue(link), use, ref state);
            }
            else if (use.Reads(field) && written.Add(field))
            {
                writer.Write(i);
                Declared(field.FieldType).WriteBoxed(ref writer, field.GetValue(link), ref state);
            }
        }

        writer.WriteNil();
    }

    private static object? ReadLink(ref MessagePackReader reader, ref CodecState state)
    {
        if (reader.TryReadNil())
        {
            return Declared<object?>.Read(ref reader, ref state);
        }

        List<object> closures = state.Graph!.ReadClosures;
        int number = reader.ReadInt32();
        if (number == closures.Count)
        {
            closures.Add(RuntimeHelpers.GetUninitializedObject(PortableTypeNames.Resolve(reader.ReadString())));
        }

        object link = closures[number];
        while (!reader.TryReadNil())
        {
            FieldInfo field = FieldsOf(link)[reader.ReadInt32()];
            if (ClosureUse.IsLink(field))
            {
                object? next = ReadLink(ref reader, ref state);

                // Another delegate may have needed the whole owner, and a part must not take its place.
                if (field.GetValue(link) is not { } present || closures.Exists(closure => closure == present))
                {
                    field.SetValue(link, next);
                }
            }
            else
            {
                field.SetValue(link, Declared(field.FieldType).ReadBoxed(ref reader, ref state));
            }
        }

        return link;
    }

    private static FieldInfo[] FieldsOf(object link) => ((ObjectShape)TypeShape.Of(link.GetType())).Fields;
}
