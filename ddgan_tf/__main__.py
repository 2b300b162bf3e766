from ddgan_tf.cli.main import main

if __name__ == "__main__":
    main()
