using System.Reflection;
using System.Reflection.Emit;
using MessagePack;

namespace DryadNet.Vertex;

/// <summary>IL that writes and reads some fields of an object or struct, private and readonly ones included.</summary>
internal sealed class FieldCode<T>(IReadOnlyList<FieldInfo> fields)
{
    public delegate void Writer(ref MessagePackWriter writer, ref T value, ref CodecState state);

    public delegate void Reader(ref MessagePackReader reader, ref T value, ref CodecState state);

    public Writer Write { get; } =
        Emit<Writer>(
            ParametersWith(typeof(MessagePackWriter)),
            fields,
            (il, field) =>
            {
                il.Emit(OpCodes.Ldarg_1);
                LoadHolder(il, OpCodes.Ldarg_2);
                il.Emit(OpCodes.Ldfld, field);
                il.Emit(OpCodes.Ldarg_3);
                il.Emit(OpCodes.Call, CodecMethod(field, nameof(Declared<>.Write)));
            }
        );

    public Reader Read { get; } =
        Emit<Reader>(
            ParametersWith(typeof(MessagePackReader)),
            fields,
            (il, field) =>
            {
                LoadHolder(il, OpCodes.Ldarg_2);
                il.Emit(OpCodes.Ldarg_1);
                il.Emit(OpCodes.Ldarg_3);
                il.Emit(OpCodes.Call, CodecMethod(field, nameof(Declared<>.Read)));
                il.Emit(OpCodes.Stfld, field);
            }
        );

    private static MethodInfo CodecMethod(FieldInfo field, string name) =>
        typeof(Declared<>).MakeGenericType(field.FieldType).GetMethod(name)!;

    private static Type[] ParametersWith(Type stream) =>
        [stream.MakeByRefType(), typeof(T).MakeByRefType(), typeof(CodecState).MakeByRefType()];

    /// <summary>Loads what holds the fields, from an argument that refers to a T.</summary>
    public static void LoadHolder(ILGenerator il, OpCode loadArgument)
    {
        il.Emit(loadArgument);
        if (!typeof(T).IsValueType)
        {
            il.Emit(OpCodes.Ldind_Ref);
        }
    }

    // The unused first parameter makes the delegate a closed one, which is called without shuffling the arguments.
    public static TDelegate Emit<TDelegate>(Type[] parameters, IReadOnlyList<FieldInfo> fields, Action<ILGenerator, FieldInfo> emitField)
        where TDelegate : Delegate
    {
        var method = new DynamicMethod(
            $"{typeof(TDelegate).Name} of {typeof(T).Name}",
            null,
            [typeof(object), .. parameters],
            typeof(FieldCode<>).Module,
            skipVisibility: true
        );
        ILGenerator il = method.GetILGenerator();
        foreach (FieldInfo field in fields)
        {
            emitField(il, field);
        }

        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<TDelegate>(null);
    }
}
